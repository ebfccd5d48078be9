// The items on the review form: which are shown, which is current, which lack an answer.

const all = () => [...document.querySelectorAll("#review .item")];
const shown = () => all().filter((item) => !item.hidden);
const answerOf = (item) => item.querySelector(":checked")?.value;

export const current = () => document.querySelector(".item.current");
export const unanswered = () => shown().filter((item) => answerOf(item) === undefined);

export function applyConditions() {
  const answers = new Map();
  for (const item of all()) {
    const condition = JSON.parse(item.dataset.condition || "null");
    item.hidden = Boolean(condition) && !condition.answers.includes(answers.get(condition.item));
    answers.set(item.dataset.item, item.hidden ? "na" : answerOf(item));
  }
}

export function makeCurrent(item) {
  current()?.classList.remove("current");
  item.classList.add("current");
}

export function goTo(item) {
  if (!item) return;
  makeCurrent(item);
  item.focus({ preventScroll: true });
  item.scrollIntoView({ block: "nearest" });
}

export function move(step) {
  goTo(shown()[shown().indexOf(current()) + step]);
}

export function answer(shortcut) {
  const option = current()?.querySelector(`[data-shortcut="${shortcut}"]:enabled`);
  if (!option) return;
  option.click();
  move(1);
}

export function markUnanswered() {
  for (const item of unanswered()) item.classList.add("missing");
  goTo(unanswered()[0]);
}

document.addEventListener("focusin", ({ target }) => {
  const item = target.closest("#review .item");
  if (item) makeCurrent(item);
});

document.addEventListener("change", ({ target }) => {
  const item = target.closest("#review .item");
  if (!item) return;
  item.classList.remove("missing");
  item.querySelector(".errorlist")?.remove();
  applyConditions();
});
