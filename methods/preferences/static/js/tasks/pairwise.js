// Compares two outputs on each criterion. A key answers one criterion and moves to the next.

import { copy, parts } from "../dom.js";
import { keyOf } from "../keyboard.js";
import { mountFields } from "../form/fields.js";
import { mountOutputs } from "../pairwise/outputs.js";

// These are in order from left to right, so that each output's button is on its own side.
const KEYS = { left: "1", tie: "3", both_bad: "4", right: "2" };
const USUAL = "Which is better?";

export function mount(root, changed, submit) {
  const ui = parts(root);
  const words = ui.fields.dataset;
  const fields = mountFields(ui);
  const outputs = mountOutputs(ui, fields);
  let criteria, position;

  const choiceOf = ({ inputs }) => inputs.find((input) => input.checked)?.value;
  const firstOpen = () => criteria.findIndex((each) => !choiceOf(each));
  const owesReason = () => ui.reason.required && !ui.reason.value.trim();

  function build({ key, prompt, definition }, n, choices, chosen) {
    const element = copy(ui.criterion);
    const own = parts(element);
    // The default question is not the lead's own wording, so it has translations.
    own.prompt.textContent = prompt === USUAL ? words.usual : prompt;
    own.definition.textContent = definition;
    const inputs = Object.keys(KEYS)
      .filter((choice) => choices.includes(choice))
      .map((value) => {
        const { input, name, hotkey } = parts(own.choices.appendChild(copy(ui.choice)));
        [name.textContent, hotkey.textContent] = [words[value], KEYS[value]];
        return Object.assign(input, { name: `criterion-${n}`, value, checked: value === chosen });
      });
    element.addEventListener("focusin", () => point(n));
    element.addEventListener("change", () => {
      own.fault.hidden = true;
      point(n);
      mark();
      changed();
    });
    return { key, element, inputs, fault: own.fault, prompt: own.prompt.textContent };
  }

  function mark() {
    for (const side of ["left", "right"]) {
      const won = criteria.filter((each) => choiceOf(each) === side);
      outputs.mark(
        side,
        won.map(({ prompt }) => (criteria.length > 1 ? prompt : words.chosen)),
      );
    }
  }

  function point(to) {
    position = Math.max(0, Math.min(criteria.length - 1, to));
    criteria.forEach(({ element }, n) => element.classList.toggle("active", n === position));
  }

  function go(to, scroll = true) {
    point(to);
    criteria[position].element.focus({ preventScroll: true });
    if (scroll) criteria[position].element.scrollIntoView({ block: "nearest" });
  }

  /** Moves to the first unanswered criterion or missing reason, and says whether there was one. */
  function goToOpen() {
    if (firstOpen() >= 0) go(firstOpen());
    else if (owesReason()) ui.reason.focus();
    else return false;
    return true;
  }

  function answer(digit) {
    const input = criteria[position].inputs.find(({ value }) => KEYS[value] === digit);
    if (!input) return;
    input.click();
    if (position < criteria.length - 1 || !goToOpen()) go(position + 1);
  }

  ui.reason.addEventListener("input", () => ((ui.unsaid.hidden = true), changed()));
  root.addEventListener("keydown", (event) => {
    if (event.isComposing || event.keyCode === 229) return;
    if (event.key === "Escape" && event.target === ui.reason) go(position);
    if (event.key !== "Enter" || event.shiftKey || event.target.matches("button")) return;
    // A reason is short, so Enter submits from its box too. It never submits while a picture is
    // enlarged.
    if (ui.zoom.open || event.target === ui.reason) event.preventDefault();
    if (event.target === ui.reason && !event.repeat) submit();
  });

  return {
    show(shown, value) {
      outputs.show(shown);
      criteria = shown.criteria.map((each, n) =>
        build(each, n, shown.choices, value?.choices?.[each.key]),
      );
      ui.criteria.replaceChildren(...criteria.map(({ element }) => element));
      ui.why.hidden = ui.reasonKey.hidden = shown.reason === "off";
      ui.optional.hidden = ui.reason.required = shown.reason === "required";
      ui.reason.value = value?.reason ?? "";
      ui.backKey.hidden = criteria.length === 1;
      ui.unsaid.hidden = true;
      point(firstOpen());
      mark();
    },
    value: () => ({
      choices: Object.fromEntries(
        criteria.filter(choiceOf).map((each) => [each.key, choiceOf(each)]),
      ),
      reason: ui.why.hidden ? "" : ui.reason.value,
    }),
    focus: () => go(position, false),
    // The arrow keys are not used here, so that they still scroll long outputs.
    key(event) {
      if (event.ctrlKey || event.metaKey || event.altKey) return false;
      const key = keyOf(event);
      if (ui.zoom.open || key === "z") return fields.key(key === "z" ? key : event.key);
      // A key that is held down must not answer one criterion after another.
      if (/^[1-4]$/.test(key)) event.repeat || answer(key);
      else if (key === "backspace") go(position - 1);
      else if (key === "r" && !ui.why.hidden) ui.reason.focus();
      else return false;
      return true;
    },
    refuse(errors) {
      for (const each of criteria) each.fault.hidden = Boolean(choiceOf(each));
      ui.unsaid.hidden = !owesReason();
      return goToOpen() ? [] : errors;
    },
  };
}
