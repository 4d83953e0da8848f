// Draws the texts with their highlights and how much is unmarked, and holds a selection that may
// have several parts.

import { copy, fill, make, parts } from "../dom.js";
import { passage } from "../passage.js";
import { joined, letter, overlap, within, wordsIn } from "./parts.js";

/**
 * Returns a unit's badge. It has no text and is out of the flow, so it does not affect the
 * passage's offsets, layout or direction.
 */
function badge({ tag, id, title, kind }) {
  const element = make("i", { title, className: kind, badgeOf: id });
  element.dataset.tag = tag;
  return element;
}

function wrap(over, start) {
  const owned = over.filter((mark) => mark.tag);
  const piece = make(owned.length ? "mark" : "span", {
    className: over.map(({ kind }) => kind).join(" "),
  });
  piece.classList.toggle("twice", owned.length > 1);
  if (owned.length)
    piece.style.setProperty("--share", Math.max(...owned.map(({ share }) => share)));
  const starting = owned.filter((mark) => mark.start === start);
  if (starting.length)
    piece.append(make("span", { className: "badges", ariaHidden: "true" }, ...starting.map(badge)));
  return piece;
}

/**
 * Calls `selected()` when the annotator has changed the selection, and `picked(id)` for a badge.
 */
export function mountTexts(ui, { selected, picked }) {
  let texts, views, active, marks;
  // The selection consists of the `kept` parts and the `latest`, which the next gesture replaces.
  let kept = [];
  let latest = null;
  // This is the view that has a touch selection. Redrawing it would remove the selection's handles.
  let holding = null;

  const selection = () => joined(texts, latest ? [...kept, latest] : kept);

  function build(text, reference) {
    const element = copy(ui.reference);
    const own = parts(element);
    own.title.textContent = fill(own.title.textContent, { letter: letter(reference) });
    own.text.setAttribute("aria-describedby", (own.title.id = `text-${reference}`));

    function take(stretch, event) {
      const part = { reference, ...stretch };
      if (event?.ctrlKey || event?.metaKey)
        kept = latest && !overlap(latest, part) ? selection() : kept;
      [latest, active] = [part, view];
      for (const other of views) if (other !== view) other.cancel();
      selected();
      // On a phone the list of units may have opened over the selection.
      if (!holding && matchMedia("(pointer: coarse)").matches) view.reveal();
    }

    function held(stretch) {
      if (stretch) return ((holding = view), view.cancel(), take(stretch));
      if (holding === view) ((holding = null), paint(view));
    }

    const speak = (word) => (ui.spoken.textContent = word);
    const view = {
      ...passage(own.text, text, { chosen: take, begun: take, held, speak }),
      element,
      own,
      reference,
      words: wordsIn(text, reference),
    };
    own.text.addEventListener("focus", () => (active = view));
    return view;
  }

  function paint(view) {
    const own = within(
      [...marks, ...selection().map((part) => ({ ...part, kind: "selected" }))],
      view.reference,
    );
    if (view === holding || view.painted === JSON.stringify(own)) return;
    view.painted = JSON.stringify(own);
    view.draw(own, wrap);
    const [all, n] = [view.words.length, unmarked(view).length];
    Object.assign(view.own.meter, { max: all || 1, value: all - n });
    view.own.left.textContent = fill(view.own.left.dataset[n ? "some" : "none"], { n, all });
  }

  function unmarked({ words, reference }) {
    const owned = within(marks, reference).filter((mark) => mark.tag);
    return words.filter((word) => !owned.some((mark) => overlap(mark, word)));
  }

  /**
   * Selects these parts. The keyboard's cursor moves to them, or to the next word if there are
   * none.
   */
  function select(chosen) {
    if (holding) getSelection().removeAllRanges();
    const before = latest;
    [kept, latest, holding] = [chosen.slice(0, -1), chosen.at(-1), null];
    for (const view of views) view.cancel();
    if (latest) (active = views[latest.reference]).moveTo(latest.start);
    else if (before)
      views[before.reference].moveTo(
        views[before.reference].words.find(({ start }) => start >= before.end)?.start ?? before.end,
      );
  }

  ui.texts.addEventListener(
    "click",
    ({ target }) => target.badgeOf !== undefined && picked(target.badgeOf),
  );

  return {
    selection,
    select,
    show(shown) {
      texts = shown;
      views = texts.map(build);
      active = views[0];
      ui.texts.replaceChildren(...views.map(({ element }) => element));
      [kept, latest, holding] = [[], null, null];
    },
    /**
     * Draws the marks, which are parts with a `kind`. One that belongs to a unit also has a `tag`,
     * `id`, `title` and `share`.
     */
    draw(now) {
      marks = now;
      views.forEach(paint);
    },
    /** Lets the next gesture add a part to the selection. */
    keep() {
      const all = selection();
      select([]);
      kept = all;
    },
    keeping: () => kept.length > 0 && !latest,
    reveal: () => active.reveal(),
    focus: () => active.own.text.focus({ preventScroll: true }),
  };
}
