// Matches answers to clusters, one answer at a time. The nearest clusters are listed first.

import { copy, fill, parts } from "../dom.js";
import { keyOf } from "../keyboard.js";
import { movedOn } from "../doubletap.js";

const WRONG = "wrong";
// Nobody reads an answer in this many milliseconds, so a repeat of the same key is an accident.
const DOUBLE_PRESS = 300;

export function mount(root, changed) {
  const ui = parts(root);
  let answers, clusters, matches, position;
  let lastPress = null;

  const options = () => [...ui.options.children, ui.none];

  function draw() {
    const { text, nearest } = answers[position];
    ui.candidate.textContent = text;
    ui.place.textContent = fill(ui.place.dataset.sentence, {
      n: position + 1,
      all: answers.length,
    });
    ui.steps.replaceChildren(...answers.map(drawStep));
    ui.options.replaceChildren(...nearest.map(drawOption));
    for (const option of options()) option.ariaPressed = String(matches.get(text) === option.value);
    ui.ready.hidden = matches.size < answers.length;
  }

  function drawStep({ text }, n) {
    const step = copy(ui.step);
    step.title = step.ariaLabel = text;
    step.ariaCurrent = String(n === position);
    step.classList.toggle("matched", matches.has(text));
    step.addEventListener("click", () => go(n));
    return step;
  }

  function drawOption(key, n) {
    const option = Object.assign(copy(ui.option), { value: key });
    const { hotkey, name, members } = parts(option);
    const cluster = clusters.get(key);
    hotkey.textContent = n < 9 ? n + 1 : "";
    name.textContent = cluster.name || cluster.answers[0];
    members.textContent = cluster.answers.slice(cluster.name ? 0 : 1).join(" · ");
    return option;
  }

  function go(to) {
    position = Math.max(0, Math.min(answers.length - 1, to));
    draw();
    ui.candidate.focus({ preventScroll: true });
    if (ui.top.getBoundingClientRect().top < 0) ui.top.scrollIntoView();
  }

  function choose(key) {
    matches.set(answers[position].text, key);
    const open = answers.map((_, n) => n).filter((n) => !matches.has(answers[n].text));
    go(open.find((n) => n > position) ?? open[0] ?? position);
    movedOn();
    changed();
  }

  function isSecondPress(key) {
    if (lastPress?.key === key && performance.now() - lastPress.at < DOUBLE_PRESS) return true;
    lastPress = { key, at: performance.now() };
    return false;
  }

  function moveFocus(by) {
    const at = options().indexOf(document.activeElement);
    options()
      .at(at < 0 ? Math.min(by, 0) : (at + by) % options().length)
      .focus();
  }

  function toggleMembers() {
    ui.whole.ariaPressed = String(ui.match.classList.toggle("whole"));
  }

  ui.whole.addEventListener("click", toggleMembers);
  root.addEventListener("click", ({ target }) => {
    const option = target.closest("button[value]");
    if (option) choose(option.value);
  });

  const keys = {
    0: () => choose(WRONG),
    a: toggleMembers,
    backspace: () => go(position - 1),
    arrowleft: () => go(position - 1),
    arrowright: () => go(position + 1),
    arrowdown: () => moveFocus(1),
    arrowup: () => moveFocus(-1),
  };

  return {
    show(shown, value) {
      ui.context.textContent = shown.context;
      ui.question.textContent = shown.question;
      answers = shown.answers;
      clusters = new Map(shown.clusters.map((cluster) => [cluster.key, cluster]));
      matches = new Map(Object.entries(value?.matches ?? {}));
      position = Math.max(
        0,
        answers.findIndex(({ text }) => !matches.has(text)),
      );
      draw();
    },
    value: () => ({ matches: Object.fromEntries(matches) }),
    focus: () => ui.candidate.focus({ preventScroll: true }),
    key(event) {
      if (event.ctrlKey || event.metaKey || event.altKey) return false;
      const key = keyOf(event);
      if ((isSecondPress(key) || event.repeat) && /^\d$/.test(key)) return true;
      const cluster = /^[1-9]$/.test(key) && answers[position].nearest[key - 1];
      const action = cluster ? () => choose(cluster) : keys[key];
      action?.();
      return Boolean(action);
    },
  };
}
