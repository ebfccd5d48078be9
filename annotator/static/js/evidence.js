// Attaching a selected passage to an item.

import { current } from "./items.js";
import { paint, quote, selectedPassage } from "./reading.js";

const field = () => document.querySelector("#review [name=highlights]");
const bar = () => document.getElementById("attach");
const stored = () => JSON.parse(field().value);
// Remembered, because choosing an item in the bar can clear the selection.
let selected = null;

function store(passages) {
  field().value = JSON.stringify(passages);
  showEvidence();
  field().dispatchEvent(new Event("change", { bubbles: true }));
}

export function showEvidence() {
  const passages = stored();
  paint("evidence", passages);
  paint("focus", []);
  const suggested = [...document.querySelectorAll(".suggestion [data-from]")];
  paint("suggested", suggested.map(({ dataset }) => ({ start: +dataset.from, end: +dataset.to })));
  for (const list of document.querySelectorAll("#review .passages")) list.replaceChildren();
  passages.forEach((passage, place) => {
    const row = document.getElementById("passage").content.cloneNode(true);
    const text = row.querySelector(".quote");
    text.textContent = quote(passage);
    Object.assign(text.dataset, { from: passage.start, to: passage.end });
    row.querySelector(".remove").onclick = () => store(passages.filter((_, at) => at !== place));
    document.querySelector(`[data-item="${CSS.escape(passage.item)}"] .passages`).append(row);
  });
}

export function attach() {
  if (!bar() || bar().hidden) return;
  store([...stored(), { ...selected, item: bar().querySelector("select").value }]);
  bar().hidden = true;
  getSelection().removeAllRanges();
  current()?.focus({ preventScroll: true });
}

let isInBar = false;
document.addEventListener("pointerdown", ({ target }) => (isInBar = !!target.closest("#attach")));

document.addEventListener("selectionchange", () => {
  const passage = selectedPassage();
  if (!bar() || (!passage && (isInBar || bar().contains(document.activeElement)))) return;
  if (passage && bar().hidden) offerCurrentItem();
  bar().hidden = !passage;
  selected = passage;
});

function offerCurrentItem() {
  if (bar() && current()) bar().querySelector("select").value = current().dataset.item;
}

document.addEventListener("focusin", ({ target }) => target.closest(".item") && offerCurrentItem());
document.addEventListener("click", ({ target }) => target.matches("#attach button") && attach());
