// The widget of `correction`, `closest` and `review`. It has a text in a box, and shows the edits
// as they are typed.

import { copy, fill, parts } from "../dom.js";
import { change, difference, marked, without } from "./difference.js";
import { extract } from "./edits.js";
import { largeEdits } from "./large_edits.js";
import { cut, cutTyped, quote } from "./tokens.js";

// Function keys type nothing, so they work inside the box and typing cannot trigger them.
const KEYS = { F2: "correct", F8: "unclear" };
const oneLine = (text) => text.replace(/\r\n?|\n/g, " ");

export function mountEditor(root, changed, submit) {
  const ui = parts(root);
  const { box } = ui;
  let shown, given, edits;
  // This says whether an earlier answer of "cannot be understood" still applies.
  let unclear;
  // `asked` is the verdict that waits for a confirming press. `sending` is the answer being sent.
  let asked, sending;

  function draw() {
    const typed = cutTyped(shown, box.value);
    edits = extract(given.tokens, typed.tokens);
    const { large, most } = largeEdits(given.tokens, typed.tokens, edits);
    ui.mirror.textContent = `${box.value} `;
    const count = fill(ui.count.dataset[edits.length ? "some" : "none"], { n: edits.length });
    // The count is written only when it changes, or a screen reader would read it at every letter.
    if (ui.count.textContent !== count) ui.count.textContent = count;
    ui.reset.hidden = ui.changes.hidden = !edits.length;
    ui.difference.replaceChildren(...difference(given, typed, edits));
    ui.edits.replaceChildren(...edits.map((edit) => chip(typed, edit, large.includes(edit))));
    ui.most.hidden = !most;
    ui.large.hidden = most || !large.length;
    ui.said.hidden = !unclear;
    ui.sure.hidden = !asked;
    for (const name of Object.values(KEYS)) ui[name].classList.toggle("danger", name === asked);
  }

  function chip(typed, edit, large) {
    const button = copy(ui.edit);
    const [old, fresh] = [quote(given, edit.a, edit.b), quote(typed, edit.c, edit.d)];
    parts(button).words.append(...change(given, typed, edit));
    button.title = button.ariaLabel = fill(
      button.dataset[old && fresh ? "replaced" : old ? "deleted" : "inserted"],
      { old, new: fresh },
    );
    button.classList.toggle("large", large);
    button.addEventListener("click", () =>
      undo(
        without(given, typed, edit, (text) => cutTyped(shown, text)),
        typed.starts[edit.c],
      ),
    );
    return button;
  }

  function edited() {
    unclear = asked = sending = null;
    draw();
    changed();
  }

  function undo(text, caret = Infinity) {
    write(text, Math.min(caret, text.length));
    edited();
    focus();
  }

  function write(text, caret) {
    box.value = oneLine(text);
    box.setSelectionRange(caret, caret);
  }

  // On a phone the box does not get the focus, as the keyboard would hide a sentence that may need
  // no typing.
  function focus() {
    const reading = matchMedia("(pointer: coarse)").matches && document.activeElement !== box;
    (reading ? ui.sheet : box).focus({ preventScroll: true });
  }

  /**
   * Submits a verdict. The box is left alone, so the edits survive if the answer does not arrive.
   */
  async function decide(verdict) {
    if (sending) return;
    asked = edits.length && asked !== verdict ? verdict : null;
    draw();
    if (asked) return ui.sure.scrollIntoView({ block: "nearest" });
    sending = { text: verdict === "correct" ? shown.text : null };
    await submit();
    sending = null;
  }

  function key(event) {
    if (!KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey || event.shiftKey)
      return false;
    if (!event.repeat) ui[KEYS[event.key]].click();
    return true;
  }

  box.addEventListener("keydown", (event) => {
    if (event.isComposing || event.keyCode === 229) return;
    if (event.key === "Enter" || key(event)) event.preventDefault();
    if (event.key === "Enter" && !event.repeat) submit();
  });
  box.addEventListener(
    "beforeinput",
    (event) => event.inputType === "insertLineBreak" && event.preventDefault(),
  );
  box.addEventListener("input", () => {
    // A line break can only have been pasted or dropped, and is replaced with a space.
    if (box.value.includes("\n")) write(box.value, box.selectionEnd);
    edited();
  });
  ui.reset.addEventListener("click", () => undo(shown.text));
  for (const name of Object.values(KEYS)) {
    ui[name].addEventListener("click", ({ detail: clicks }) => {
      // A verdict that discards edits needs a second press. A double click or the next Enter must
      // not count as one.
      if (!asked || clicks < 2) decide(name);
      if (asked && clicks) focus();
    });
  }

  return {
    show(task, value) {
      shown = task;
      const [source, before] = [shown.source, shown.before ?? shown.text].map((text) =>
        cut(text, shown.tokenised),
      );
      given = cut(shown.text, shown.tokenised);
      const same = source.tokens.join(" ") === before.tokens.join(" ");
      ui.original.hidden = same;
      ui.source.replaceChildren(...(before.tokens.length ? marked(source, before) : [source.text]));
      if (ui.same) ui.same.hidden = !same;
      ui.reviewed?.replaceChildren(...difference(before, given));
      if (ui.untouched) ui.untouched.hidden = before.tokens.join(" ") !== given.tokens.join(" ");
      ui.correct.disabled = !given.tokens.length;
      [unclear, asked, sending] = [value?.text === null, null, null];
      write(typeof value?.text === "string" ? value.text : shown.text, 0);
      draw();
    },
    value: () => sending ?? { text: unclear ? null : box.value },
    focus,
    key,
  };
}
