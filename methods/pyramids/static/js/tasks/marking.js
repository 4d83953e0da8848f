// The widget for marking a summary against a pyramid. A piece is {unit, parts}, and its unit is
// null if the words express none.

import { copy, fill, parts } from "../dom.js";
import { toUnits } from "../passage.js";
import { mountToolbar } from "../pyramids/toolbar.js";
import { History } from "../pyramids/history.js";
import { similarityIn } from "../text_similarity.js";
import {
  inOrder,
  joined,
  list,
  overlap,
  quote,
  readParts,
  runs,
  wordsIn,
  writeParts,
} from "../pyramids/parts.js";
import { mountPicker } from "../pyramids/picker.js";
import { mountTexts } from "../pyramids/texts.js";

// The model's first choice for a sentence gets this bonus, on top of a similarity from 0 to 1.
const FIRST_CHOICE = 0.4;
const NO_UNIT = "∅";

/** Sorts the pieces by their place in the text, and removes duplicates. */
function tidy(pieces) {
  return [...new Map(pieces.map((piece) => [JSON.stringify(piece), piece])).values()].sort((a, b) =>
    inOrder(a.parts[0], b.parts[0]),
  );
}

export function mount(root, changed) {
  const ui = parts(root);
  // `changing` is the piece that the next choice replaces, for as long as the selection touches it.
  let summary, words, units, sentences, similarity, pieces, changing;

  const say = (sentence, text) =>
    (ui.status.textContent = fill(ui.status.dataset[sentence], { text }));
  const labelOf = (unit) => units.get(unit)?.label ?? ui.pieces.dataset.none;
  const selecting = (parts) =>
    texts.selection().some((part) => parts.some((other) => overlap(part, other)));

  const texts = mountTexts(ui, {
    selected() {
      if (changing && !selecting(changing.parts)) changing = null;
      say(changing ? "changing" : "selected");
      draw();
    },
    picked: (place) => change(pieces.now[place]),
  });
  const picker = mountPicker(ui, { choose: mark, leave: texts.focus });

  /** Returns the unmarked stretches of words, split at the ends of sentences. */
  function leftovers() {
    const marked = pieces.now.flatMap((piece) => piece.parts);
    return runs(words, (word) =>
      marked.some((part) => overlap(part, word))
        ? null
        : sentences.findIndex((each) => overlap(each, word)),
    );
  }

  function draw() {
    const selection = texts.selection();
    texts.draw(pieces.now.flatMap(marksOf));
    ui.pieces.replaceChildren(...pieces.now.map(drawPiece));
    picker.draw([...units.values()].map(entryOf), selection.length && scorer(selection));
    ui.desk.classList.toggle("choosing", selection.length > 0);
    ui.heading.textContent = fill(ui.heading.dataset[selection.length ? "adding" : "all"], {
      n: units.size,
    });
    ui.marked.hidden = pieces.now.length === 0;
    ui.none.disabled = ui.keep.disabled = ui.escape.disabled = !selection.length;
    ui.keep.ariaPressed = String(texts.keeping());
    ui.next.disabled = ui.rest.disabled = leftovers().length === 0;
    [ui.undo.disabled, ui.redo.disabled] = [!pieces.past.length, !pieces.future.length];
  }

  function marksOf({ unit, parts }, id) {
    return parts.map((part) => ({
      ...part,
      id,
      tag: unit ?? NO_UNIT,
      title: labelOf(unit),
      share: 0.6,
      kind: unit === null ? "none" : "",
    }));
  }

  function entryOf({ key, label, examples }) {
    return {
      id: key,
      label,
      examples,
      note: pieces.now.some(({ unit }) => unit === key) ? "✓" : "",
      current: changing?.unit === key,
    };
  }

  function scorer(selection) {
    const [said, around] = [
      quote(summary, selection),
      sentences.filter((each) => selecting([each])),
    ];
    const prior = (key) =>
      Math.max(
        0,
        ...around.map(({ likely }) =>
          likely.includes(key) ? FIRST_CHOICE / (1 + likely.indexOf(key) / 2) : 0,
        ),
      );
    return ({ id, label, examples }) => prior(id) + similarity(said, [label, ...examples]);
  }

  function drawPiece(piece) {
    const row = copy(ui.piece);
    const own = parts(row);
    own.number.textContent = piece.unit ?? NO_UNIT;
    own.number.classList.toggle("none", piece.unit === null);
    [own.words.textContent, own.label.textContent] = [
      quote(summary, piece.parts),
      labelOf(piece.unit),
    ];
    own.change.ariaCurrent = String(piece === changing);
    own.change.addEventListener("click", () => change(piece));
    own.drop.title = own.drop.ariaLabel = fill(own.drop.ariaLabel, { text: own.words.textContent });
    if (piece === changing) own.drop.ariaKeyShortcuts = "D Delete";
    own.drop.addEventListener("click", () =>
      apply("removed", () => pieces.set(pieces.now.filter((other) => other !== piece))),
    );
    return row;
  }

  /** Ends the current choice, and returns the focus to the text. */
  function settle(sentence, selection = [], piece = null) {
    changing = piece;
    texts.select(selection);
    picker.clear();
    texts.focus();
    say(sentence);
    draw();
    if (selection.length) texts.reveal();
  }

  function apply(sentence, edit) {
    edit();
    settle(sentence);
    changed();
  }

  function change(piece) {
    settle("changing", piece.parts, piece);
  }

  function mark(unit) {
    const piece = { unit, parts: texts.selection() };
    if (!piece.parts.length) return say("start");
    apply("start", () =>
      pieces.set(tidy([...pieces.now.filter((other) => other !== changing), piece])),
    );
    say("marked", labelOf(unit));
  }

  const actions = {
    none: () => mark(null),
    keep: () => (texts.keep(), say("keeping"), draw(), texts.focus()),
    next() {
      const [all, from] = [leftovers(), texts.selection().at(-1)?.end ?? 0];
      settle("selected", [all.find(({ start }) => start >= from) ?? all[0]]);
    },
    rest: () =>
      apply("complete", () =>
        pieces.set(
          tidy([...pieces.now, ...leftovers().map((part) => ({ unit: null, parts: [part] }))]),
        ),
      ),
    undo: () => apply("undone", () => pieces.undo()),
    redo: () => apply("redone", () => pieces.redo()),
    escape: () => settle("start"),
  };

  return {
    show(shown, value) {
      [summary, words, changing] = [[shown.text], wordsIn(shown.text, 0), null];
      units = new Map(shown.units.map((unit) => [unit.key, unit]));
      sentences = shown.sentences.map(({ start, end, likely }) => ({
        reference: 0,
        start: toUnits(shown.text, start),
        end: toUnits(shown.text, end),
        likely,
      }));
      similarity = similarityIn(
        shown.units.map(({ label, examples }) => [label, ...examples].join(" ")),
      );
      const sent = list(value?.pieces).map((piece) => ({
        unit: piece?.unit,
        parts: joined(summary, readParts(summary, 0, piece?.parts)),
      }));
      pieces = new History(
        tidy(sent.filter(({ unit, parts }) => parts.length && (unit === null || units.has(unit)))),
      );
      texts.show(summary);
      picker.reset();
      say("start");
      draw();
    },
    value: () => ({
      pieces: pieces.now.map(({ unit, parts }) => ({ unit, parts: writeParts(summary, parts) })),
    }),
    focus: texts.focus,
    long: true,
    key: mountToolbar(root, ui, actions, picker),
  };
}
