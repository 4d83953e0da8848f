// Asks whether a summary contains each of a few statements. A key answers one and moves on.

import { copy, parts } from "../dom.js";
import { keyOf } from "../keyboard.js";

export function mount(root, changed) {
  const ui = parts(root);
  let statements, position;

  const answered = ({ present, absent }) => present.checked || absent.checked;
  const firstOpen = () =>
    Math.max(
      statements.findIndex((each) => !answered(each)),
      0,
    );

  function build({ key, label }, n, said) {
    const element = copy(ui.statement);
    const { words, present, absent } = parts(element);
    words.textContent = label;
    Object.assign(present, { name: `statement-${n}`, checked: said === true });
    Object.assign(absent, { name: `statement-${n}`, checked: said === false });
    element.addEventListener("focusin", () => point(n));
    element.addEventListener("change", () => (point(n), changed()));
    return { key, element, present, absent };
  }

  function point(to) {
    position = Math.max(0, Math.min(statements.length - 1, to));
    statements.forEach(({ element }, n) => element.classList.toggle("active", n === position));
    ui.ready.hidden = !statements.every(answered);
  }

  function go(to, scroll = true) {
    point(to);
    statements[position].element.focus({ preventScroll: true });
    if (scroll) statements[position].element.scrollIntoView({ block: "nearest" });
  }

  function answer(choice) {
    statements[position][choice].checked = true;
    const passedOver = position === statements.length - 1 && !statements.every(answered);
    go(passedOver ? firstOpen() : position + 1);
    changed();
  }

  const choices = { 1: "present", y: "present", 2: "absent", n: "absent" };
  const steps = { arrowdown: 1, arrowup: -1, backspace: -1 };

  return {
    show(shown, value) {
      ui.summary.textContent = shown.text;
      ui.summary.scrollTop = 0;
      statements = shown.units.map((unit, n) => build(unit, n, value?.present?.[unit.key]));
      ui.statements.replaceChildren(...statements.map(({ element }) => element));
      point(firstOpen());
    },
    value: () => ({
      present: Object.fromEntries(
        statements.filter(answered).map(({ key, present }) => [key, present.checked]),
      ),
    }),
    focus: () => go(position, false),
    key(event) {
      const key = keyOf(event);
      if (event.ctrlKey || event.metaKey || event.altKey) return false;
      // A key that is held down must not answer one statement after another. The arrow keys scroll
      // the summary while it has the focus.
      if (choices[key]) event.repeat || answer(choices[key]);
      else if (steps[key] && event.target !== ui.summary) go(position + steps[key]);
      else return false;
      return true;
    },
    refuse: (errors) => (go(firstOpen()), errors),
  };
}
