// htmx asks for a preview on every change, and on loading in case a file was chosen before that.
// This covers what only the browser can know.

const form = document.querySelector("#import");
const chooser = form.elements.file;
const unsent = document.querySelector("#unsent");

function tell(text) {
  unsent.textContent = text;
  unsent.hidden = !text;
  if (text) form.querySelector("#preview .accent")?.remove();
}

// A browser reports no change when the same file is chosen again, even if it was mended since.
chooser.addEventListener("click", () => (chooser.value = ""));

form.addEventListener("htmx:beforeRequest", (event) => {
  const [file] = chooser.files;
  const isTooLarge = file?.size > Number(form.dataset.mostBytes);
  tell(isTooLarge ? form.dataset.tooLarge : "");
  if (!file || isTooLarge) event.preventDefault();
});

for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  form.addEventListener(failure, () => tell(form.dataset.unsent));
}

// Enter in a reviewer's name asks for a new preview, and does not import unseen.
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.target.type !== "text") return;
  event.preventDefault();
  event.target.dispatchEvent(new Event("change", { bubbles: true }));
});
