// Screening keys, ticking many pages, and forms that must not be sent twice.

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

// The first press counts. After a while the form works again, in case its request was stopped.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-once]")) return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), 15_000);
});
