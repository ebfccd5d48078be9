// Screening keys, and ticking many pages.

const KEYS_OFF = "screening-keys-off";
const keysSwitch = document.querySelector("[data-keys-switch]");
if (keysSwitch) {
  keysSwitch.checked = !localStorage.getItem(KEYS_OFF);
  keysSwitch.addEventListener("change", () => {
    localStorage.setItem(KEYS_OFF, keysSwitch.checked ? "" : "yes");
  });
}

document.addEventListener("keydown", (event) => {
  const isModified = event.ctrlKey || event.metaKey || event.altKey;
  // A held key would decide pages that nobody has seen.
  if (isModified || event.repeat || localStorage.getItem(KEYS_OFF)) return;
  if (event.target.matches("textarea, select, input:not([type=checkbox])")) return;
  // `code` names the physical key, so these work on an Arabic layout too.
  const control = document.querySelector(`[data-key~="${CSS.escape(event.code)}"]`);
  if (!control) return;
  event.preventDefault();
  control.click();
});

document.querySelector("[data-tick-all]")?.addEventListener("change", ({ target }) => {
  for (const box of target.form.querySelectorAll("[name=pages]")) box.checked = target.checked;
});
