// The rubric editor: another answer for an item, and conditional items in the preview.

document.querySelector("#add-option")?.addEventListener("click", () => {
  const total = document.querySelector("[name=option-TOTAL_FORMS]");
  const options = document.querySelector("#options");
  const blank = document.querySelector("#new-option").innerHTML;
  options.insertAdjacentHTML("beforeend", blank.replaceAll("__prefix__", total.value++));
  options.lastElementChild.querySelector("input").focus();
});

// The server says which items the answers hide. Swapping the items too would undo quick answers.
document.querySelector("#preview")?.addEventListener("htmx:afterSettle", () => {
  const hidden = document.querySelector("#outcome").dataset.hidden.split(" ");
  for (const item of document.querySelectorAll("[data-item]")) {
    item.hidden = hidden.includes(item.dataset.item);
  }
});
