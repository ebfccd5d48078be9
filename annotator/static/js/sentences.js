// Marking sentences on the review screen. The marks are one field of its form,
// so drafts, working offline and stale tabs need nothing from here.

import { showView } from "./reading.js";

const find = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
let field, sentences, buttons, marks, predicted, current, history, wasWarned;

const keyOf = (sentence) => sentence.dataset.key;
const markOf = (sentence) => marks[keyOf(sentence)] ?? field.dataset.default;
const buttonFor = (mark) => buttons.find(({ value }) => value === mark);
const labelOf = (mark) => buttonFor(mark)?.lastElementChild.textContent;
const unanswered = () => sentences.find((sentence) => !markOf(sentence));

export function begin() {
  field = find("#review [name=marks]");
  sentences = all("#text .sentence");
  buttons = all(".marks button");
  marks = JSON.parse(field.value);
  predicted = JSON.parse(field.dataset.predicted);
  history = [];
  current = null;
  wasWarned = false;
  find("#text").classList.toggle("choosy", !field.dataset.default);
  showMarks();
  goTo(unanswered() ?? sentences.findLast((one) => keyOf(one) in marks) ?? sentences[0]);
  if (!find(".conflict, .answering .notice")) find("#marker").focus({ preventScroll: true });
}

/** An untouched page counts as reviewed, so a second press of Enter must not send the next one. */
export function isReady() {
  if (unanswered()) {
    goTo(unanswered());
    return false;
  }
  if (wasWarned || !sentences.length || Object.keys(marks).length) return true;
  wasWarned = true;
  return false;
}

function showMarks() {
  const entries = sentences.flatMap((sentence) => {
    const button = buttonFor(marks[keyOf(sentence)]);
    const label = button ? labelOf(button.value) : "";
    if (label !== (sentence.dataset.label ?? "")) {
      Object.assign(sentence.dataset, { label, tone: button?.dataset.tone ?? "" });
    }
    return button ? [entryFor(sentence)] : [];
  });
  find("#marked").replaceChildren(...entries);
  find("#count").textContent = entries.length;
  find("[data-does=undo]").disabled = !history.length;
}

function entryFor(sentence) {
  const entry = find("#entry").content.cloneNode(true);
  entry.querySelector("strong").textContent = sentence.dataset.label;
  entry.querySelector("span").textContent = sentence.textContent;
  entry.querySelector("button").dataset.tone = sentence.dataset.tone;
  entry.querySelector("button").onclick = () => goTo(sentence);
  return entry;
}

function goTo(sentence) {
  if (!sentence) return;
  current?.classList.remove("current");
  current = sentence;
  sentence.classList.add("current");
  showView("text");
  sentence.scrollIntoView({ block: "nearest" });
  find("#place").textContent = sentences.indexOf(sentence) + 1;
  find("#sentence").textContent = sentence.textContent;
  for (const button of buttons) button.ariaPressed = button.value === markOf(sentence);
  const prediction = predicted[keyOf(sentence)];
  if (!prediction) return;
  // A model that learnt no stance names the principle alone, and the reviewer adds the stance.
  const related = buttons.find(({ value }) => value.startsWith(`${prediction}:`));
  find("#prediction").textContent = labelOf(prediction) ?? labelOf(related.value).split(":")[0];
  find("[data-does=confirm]").hidden = !buttonFor(prediction);
  find("#incomplete").hidden = Boolean(buttonFor(prediction));
}

function isInView(sentence) {
  const pane = find("[data-pane=text]").getBoundingClientRect();
  const { top, bottom } = sentence.getBoundingClientRect();
  return bottom > pane.top && top < pane.bottom;
}

/** After scrolling away, the first step goes to what is on the screen. */
function move(step, byParagraph = false) {
  if (!current) return;
  const shown = field.dataset.default && !isInView(current) && sentences.find(isInView);
  const at = sentences.indexOf(current);
  const ahead = step > 0 ? sentences.slice(at + 1) : sentences.slice(0, at).reverse();
  const next = ahead.find((one) => !byParagraph || one.parentNode !== current.parentNode);
  goTo(shown || (byParagraph ? next?.parentNode.querySelector(".sentence") : next));
}

function store(sentence, mark) {
  if (mark === field.dataset.default) delete marks[keyOf(sentence)];
  else marks[keyOf(sentence)] = mark;
  field.value = JSON.stringify(marks);
  field.dispatchEvent(new Event("change", { bubbles: true }));
  showMarks();
}

function give(button) {
  if (!current || !button || button.disabled) return;
  history.push([current, markOf(current)]);
  store(current, button.value);
  goTo(sentences[sentences.indexOf(current) + 1] ?? current);
}

function undo() {
  if (!history.length) return;
  const [sentence, mark] = history.pop();
  store(sentence, mark);
  goTo(sentence);
}

const ACTIONS = {
  on: (event) => move(1, event.shiftKey),
  back: (event) => move(-1, event.shiftKey),
  confirm: () => current && give(buttonFor(predicted[keyOf(current)])),
  undo,
};
const KEYS = { ArrowDown: "on", KeyJ: "on", ArrowUp: "back", KeyK: "back", KeyY: "confirm", KeyU: "undo" };

/** What a physical key does here, if anything. Only moving repeats while a key is held. */
export function actionFor({ code, repeat }) {
  const digit = code.match(/^(?:Digit|Numpad)(\d)$/)?.[1];
  if (repeat && !["on", "back"].includes(KEYS[code])) return null;
  return digit ? () => give(buttons[digit]) : ACTIONS[KEYS[code]];
}

document.addEventListener("click", (event) => {
  const pressed = event.target.closest("#text .sentence, #marker button, #marked button");
  if (!pressed) return;
  if (pressed.matches(".sentence")) goTo(pressed);
  else if (pressed.value) give(pressed);
  else ACTIONS[pressed.dataset.does]?.(event);
  // After a pointer, Enter and Space go back to submitting and scrolling.
  if (event.detail) find("#marker").focus({ preventScroll: true });
});
