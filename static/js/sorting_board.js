// A board for sorting answers into groups. Every action works on the selected answers, or else on
// the focused one.

import { copy, fill, parts } from "./dom.js";
import { keyOf } from "./keyboard.js";
import { enableDrag } from "./drag.js";
import { DISCARDED, LOOSE, Partition } from "./partition.js";

// This is how many milliseconds to wait after "1" for the "2" of group 12.
const SECOND_DIGIT = 700;

export function mountBoard(root, changed) {
  const ui = parts(root);
  const selected = new Set();
  let partition, counts, cursor, renaming, digitTimer;
  let digits = "";

  const chips = () => [...root.querySelectorAll(".chip")];
  const chipOf = (text) => chips().find((chip) => chip.answer === text);
  const homeOf = (element) => {
    const home = element.closest("[data-home]").dataset.home;
    return home === "new" ? undefined : Number(home) || home;
  };
  const focused = () => document.activeElement.answer;
  const chosen = () => (selected.size ? [...selected] : focused() === undefined ? [] : [focused()]);
  const say = (sentence, values = {}) =>
    (ui.status.textContent = fill(ui.status.dataset[sentence], values));

  function draw() {
    ui.groups.replaceChildren(...partition.numbers().map(drawGroup), ui.fresh);
    drawMembers(ui.loose, LOOSE);
    drawMembers(ui.discarded, DISCARDED);
    ui.loose.hidden = partition.members(LOOSE).length === 0;
    drawSelection();
  }

  function drawGroup(n) {
    const group = copy(ui.group);
    const { handle, name, here } = parts(group);
    group.dataset.home = handle.textContent = n;
    for (const part of [group, handle, name, here]) part.ariaLabel = fill(part.ariaLabel, { n });
    name.value = partition.names.get(n) ?? "";
    drawMembers(group, n);
    return group;
  }

  function drawMembers(group, home) {
    const texts = partition.members(home);
    group.querySelector(".size").textContent = texts.reduce(
      (sum, text) => sum + counts.get(text),
      0,
    );
    group.querySelector(".chips").replaceChildren(...texts.map(drawChip));
  }

  function drawChip(text) {
    const chip = Object.assign(copy(ui.chip), { answer: text });
    chip.firstElementChild.textContent = text;
    if (counts.get(text) > 1) chip.lastElementChild.textContent = counts.get(text);
    else chip.lastElementChild.remove();
    return chip;
  }

  function drawSelection() {
    for (const chip of chips()) {
      chip.ariaPressed = String(selected.has(chip.answer));
      chip.tabIndex = chip.answer === cursor ? 0 : -1;
    }
    ui.board.classList.toggle("selecting", selected.size > 0);
    ui.split.disabled = ui.discard.disabled = selected.size === 0;
    ui.merge.disabled = selected.size < 2;
    ui.undo.disabled = !partition.canUndo;
    ui.redo.disabled = !partition.canRedo;
  }

  function select(texts) {
    const all = texts.every((text) => selected.has(text));
    for (const text of texts) selected[all ? "delete" : "add"](text);
    say(selected.size ? "selected" : "start", { n: selected.size });
    drawSelection();
  }

  /** Applies a change, and moves the focus to the next answer that did not move. */
  function apply(change, moved = []) {
    const order = chips().map((chip) => chip.answer);
    const onward = order.slice(order.indexOf(cursor)).find((text) => !moved.includes(text));
    cursor = onward ?? cursor;
    change();
    selected.clear();
    renaming = null;
    draw();
    chipOf(cursor).focus({ preventScroll: true });
    changed();
  }

  function move(texts, home) {
    if (!texts.length) return;
    apply(() => {
      const to = partition.move(texts, home);
      say(to === DISCARDED ? "discarded" : to === LOOSE ? "start" : "moved", {
        n: texts.length,
        to,
      });
    }, texts);
  }

  const actions = {
    split: () => move(chosen()),
    discard: () => move(chosen(), DISCARDED),
    merge: () => selected.size > 1 && apply(() => say("merged", { to: partition.merge(chosen()) })),
    scatter: () => apply(() => partition.scatter(partition.members(LOOSE))),
    undo: () => partition.canUndo && apply(() => (partition.undo(), say("undone"))),
    redo: () => partition.canRedo && apply(() => (partition.redo(), say("redone"))),
  };

  /** Moves to the neighbouring answer, or to the first answer of the neighbouring group. */
  function step(by, wholeGroup) {
    const all = chips();
    const stops = wholeGroup ? all.filter((chip) => !chip.previousElementSibling) : all;
    const here = wholeGroup ? chipOf(cursor).parentElement.firstElementChild : chipOf(cursor);
    stops.at((stops.indexOf(here) + by) % stops.length).focus();
  }

  function typeDigit(digit) {
    // With 12 groups, a 3 after a 1 cannot be a second digit, so it applies to the next answer.
    if (!partition.numbers().some((n) => String(n).startsWith(digits + digit))) flushDigits();
    digits += digit;
    const [typed, texts] = [digits, chosen()];
    const finish = () => {
      digits = "";
      digitTimer = null;
      if (partition.numbers().includes(Number(typed))) move(texts, Number(typed));
    };
    clearTimeout(digitTimer?.id);
    const longer = partition
      .numbers()
      .some((n) => String(n).startsWith(typed) && String(n) !== typed);
    if (longer) digitTimer = { finish, id: setTimeout(finish, SECOND_DIGIT) };
    else finish();
  }

  /**
   * Acts on the digits typed so far. Any other key or click means that no second digit is coming.
   */
  function flushDigits() {
    clearTimeout(digitTimer?.id);
    digitTimer?.finish();
  }

  const keys = {
    n: actions.split,
    m: actions.merge,
    d: actions.discard,
    delete: actions.discard,
    u: actions.undo,
    y: actions.redo,
    g: () => select(partition.members(partition.homes.get(cursor))),
    r: () => chipOf(cursor).closest(".group").querySelector("input")?.select(),
    escape: () => select([...selected]),
    arrowright: () => step(1),
    arrowleft: () => step(-1),
    arrowdown: () => step(1, true),
    arrowup: () => step(-1, true),
  };

  const carried = (handle) => {
    if (handle.answer === undefined) return partition.members(homeOf(handle));
    return selected.has(handle.answer) ? [...selected] : [handle.answer];
  };
  enableDrag(root, {
    handles: ".chip, .handle",
    targets: "[data-home]",
    label: (handle) =>
      carried(handle)[0] + (carried(handle).length > 1 ? ` +${carried(handle).length - 1}` : ""),
    drop: (handle, target) => move(carried(handle), homeOf(target)),
  });

  root.addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    if (!button) return;
    flushDigits();
    if (button.answer !== undefined) select([(cursor = button.answer)]);
    else if (button.matches(".handle")) select(partition.members(homeOf(button)));
    else if (button.matches(".here, .new-group")) move([...selected], homeOf(button));
    else actions[button.dataset.part]?.();
  });
  root.addEventListener("focusin", ({ target }) => {
    renaming = null;
    if (target.answer === undefined) return;
    cursor = target.answer;
    drawSelection();
  });
  root.addEventListener("input", ({ target }) => {
    partition.rename(homeOf(target), target.value, renaming === target);
    renaming = target;
    drawSelection();
    changed();
  });
  root.addEventListener("keydown", (event) => {
    if (!event.target.matches("input") || event.isComposing || event.keyCode === 229) return;
    if (event.key !== "Enter" && event.key !== "Escape") return;
    event.preventDefault();
    event.target.closest(".group").querySelector(".chip").focus();
  });

  return {
    /** `answers` are [{text, count}], `groups` are [{name, answers}], and `discarded` are texts. */
    show({ context = "", question, answers, groups = [], discarded = [] }) {
      clearTimeout(digitTimer?.id);
      [digits, digitTimer] = ["", null];
      ui.context.textContent = context;
      ui.question.textContent = question;
      counts = new Map(answers.map(({ text, count }) => [text, count]));
      partition = new Partition([...counts.keys()], groups, discarded);
      selected.clear();
      cursor = partition.members(LOOSE)[0] ?? answers[0].text;
      say("start");
      draw();
    },
    value: () => partition.toJSON(),
    settle: flushDigits,
    long: true,
    focus: () => chipOf(cursor).focus({ preventScroll: true }),
    key(event) {
      const key = keyOf(event);
      const command = event.ctrlKey || event.metaKey;
      // A key that is held down must not sort one answer after another.
      if (event.repeat && !command && /^(\d|n|d|delete)$/.test(key)) return true;
      if (/^\d$/.test(key) && !command && !event.altKey) return (typeDigit(key), true);
      flushDigits();
      const undoing = key === "z" && (event.shiftKey ? actions.redo : actions.undo);
      const action = command ? undoing : !event.altKey && keys[key];
      if (action) action();
      return Boolean(action);
    },
  };
}
