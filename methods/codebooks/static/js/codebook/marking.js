// The text in which a coder applies codes to spans. The words and the code may be chosen in either
// order.

import { copy, make, parts } from "../dom.js";
import { passage } from "../passage.js";
import { tinted } from "./definitions.js";

/**
 * Calls `add(mark)` once both words and a code are chosen, and `changed()` when only one changes.
 */
export function marking(ui, text, codes, add, changed) {
  const element = copy(ui.marking);
  const own = parts(element);
  let stretch = null;
  let code = null;
  let holding = false;

  const view = passage(own.text, text, {
    begun: (open) => set(open, code),
    chosen: (whole) => (code ? mark(whole, code) : set(whole, null)),
    speak: (word) => (ui.spoken.textContent = word),
    // A touch selection is remembered here, because tapping a code clears it in the browser.
    held(selected) {
      if (!selected && !holding) return;
      [holding, stretch] = [Boolean(selected), selected ?? stretch];
      changed();
    },
  });

  function set(...halves) {
    [stretch, code, holding] = [...halves, false];
    changed();
  }

  function cancel() {
    if (holding) getSelection().removeAllRanges();
    view.cancel();
    set(null, null);
  }

  function mark({ start, end }, label) {
    cancel();
    add({ start, end, label });
  }

  function wrap(over) {
    const labels = over.filter((each) => each !== stretch).map(({ label }) => codes.get(label));
    const piece = labels.length
      ? tinted(make("mark", { className: labels.length > 1 ? "twice" : "" }), labels.at(-1))
      : make("span");
    piece.classList.toggle("selected", over.includes(stretch));
    return piece;
  }

  return {
    element,
    cancel,
    focus: () => own.text.focus({ preventScroll: true }),
    get code() {
      return code;
    },
    get words() {
      return stretch && text.slice(stretch.start, stretch.end);
    },
    press(key) {
      if (holding) view.moveTo(stretch.end - 1);
      if (stretch) mark(stretch, key);
      else set(null, key === code ? null : key);
      // On a phone the codes are a screen away from the words, so scroll back to the words.
      view.reveal();
    },
    draw(marks) {
      [ui.selection.hidden, ui.jump.hidden] = [!(stretch && code), !(stretch && !code)];
      // Redrawing the text would remove the handles of a touch selection.
      if (holding) return;
      view.draw(stretch ? [...marks, stretch] : marks, wrap);
      // The style sheet draws these names, so that they never count as text.
      for (const piece of own.text.querySelectorAll("mark")) {
        const names = marks
          .filter(({ end }) => end === piece.end)
          .map(({ label }) => codes.get(label).name);
        if (names.length) piece.dataset.names = names.join(", ");
      }
    },
  };
}
