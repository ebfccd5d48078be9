// Behaviour that every page has, or can ask for with a data attribute.

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// The second half of a double click often lands on the next page, which nobody has yet seen.
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (event.detail > 1 && button?.form && button.type === "submit") event.preventDefault();
});

// The first press counts. After a while the form works again, in case its request was stopped.
addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), 15_000);
});
addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

document.addEventListener("click", async ({ target }) => {
  const { copy, copied, opens } = target.closest("[data-copy], [data-opens]")?.dataset ?? {};
  if (opens) document.querySelector(opens).showModal();
  if (!copy) return;
  const field = document.querySelector(copy);
  field.select();
  // The clipboard API needs HTTPS. Without it, the link is at least selected.
  await navigator.clipboard.writeText(field.value);
  target.textContent = copied;
});

// A field that still holds what was suggested for one language follows the choice of another.
document.addEventListener("change", ({ target }) => {
  const field = target.name === "language" && target.form?.querySelector("[data-by-language]");
  if (!field) return;
  const suggested = JSON.parse(field.dataset.byLanguage);
  if (["", ...Object.values(suggested)].includes(field.value)) {
    field.value = suggested[target.value] ?? "";
  }
});

// A finished job changes the page around it, but reloading must not wipe what is being typed.
let isTyping = false;
document.addEventListener("input", () => (isTyping = true));
document.addEventListener("job-ended", () => isTyping || location.reload());

// A poll that is sent to the sign-in page must not paint that page inside a progress bar.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (new URL(detail.xhr.responseURL).searchParams.has("next")) {
    detail.shouldSwap = false;
    location.reload();
  }
});

// On a phone the study's menu and the tabs are strips that scroll sideways.
const centre = (element) => element.getBoundingClientRect().x + element.offsetWidth / 2;
for (const current of document.querySelectorAll(":is(.side, .tabs) > [aria-current]")) {
  current.parentElement.scrollLeft += centre(current) - centre(current.parentElement);
}
