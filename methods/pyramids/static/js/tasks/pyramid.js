// The widget for building a pyramid. Selected words make a new content unit or join an existing
// one. One unit at a time is open for editing.

import { copy, fill, make, parts } from "../dom.js";
import { mountToolbar } from "../pyramids/toolbar.js";
import { mountUnitEditor } from "../pyramids/unit_editor.js";
import { suggestionsIn } from "../pyramids/suggestions.js";
import { letter, overlap, quote, referencesOf } from "../pyramids/parts.js";
import { mountPicker } from "../pyramids/picker.js";
import { mountTexts } from "../pyramids/texts.js";
import { Units } from "../pyramids/units.js";

// With more references than this, the pyramid's empty tiers are left out.
const FEW = 6;

const weight = (unit) => referencesOf(unit.parts).length;

export function mount(root, changed) {
  const ui = parts(root);
  let references, units, similar, currentNumber, offers, merging;

  const held = () => units.get(currentNumber);
  const wordings = (unit) => [unit.label, ...units.examples(unit)];
  const say = (sentence, n = currentNumber) =>
    (ui.status.textContent = fill(ui.status.dataset[sentence], { n }));

  const texts = mountTexts(ui, {
    selected: () => ((merging = false), say("selected"), draw()),
    picked: choose,
  });
  const picker = mountPicker(ui, {
    choose(number) {
      const browsing = !merging && !texts.selection().length;
      choose(number);
      if (browsing) ui.hand.scrollIntoView({ block: "nearest" });
    },
    leave: () => (merging ? settle("start") : texts.focus()),
  });
  const unitEditor = mountUnitEditor(ui, {
    rename: (label, series) => (units.rename(held(), label, series), draw(), changed()),
    remove: (gone) => apply("removed", () => units.remove(held(), gone)),
    take: (part) => apply("added", () => units.add(held(), [part])),
    visit,
    leave: texts.focus,
  });

  function draw() {
    const [unit, selection] = [held(), texts.selection()];
    offers = unit ? similar.offers(wordings(unit), referencesOf(unit.parts)) : [];
    texts.draw([
      ...units.now.flatMap(marksOf),
      ...offers.map((part) => ({ ...part, kind: "offered" })),
    ]);
    unitEditor.draw(references, unit, offers);
    drawShape();
    const sought = merging ? unit.label : quote(references, selection);
    const listed = units.now
      .filter((each) => !merging || each !== unit)
      .sort((a, b) => weight(b) - weight(a));
    picker.draw(
      listed.map(entryOf),
      sought && (({ label, examples }) => similar.similarity(sought, [label, ...examples])),
    );

    ui.desk.classList.toggle("choosing", Boolean(sought));
    ui.heading.textContent = fill(
      ui.heading.dataset[merging ? "merging" : sought ? "adding" : "all"],
      { n: merging ? currentNumber : units.now.length },
    );
    ui.target.textContent = unit?.number ?? "";
    ui.picker.hidden = units.now.length === 0;
    ui.create.disabled = ui.keep.disabled = !selection.length;
    ui.escape.disabled = !selection.length && !unit;
    ui.add.disabled = !selection.length || !unit;
    ui.keep.ariaPressed = String(texts.keeping());
    ui.merge.ariaPressed = String(merging);
    ui.merge.disabled = !unit || units.now.length < 2;
    ui.split.disabled = !unit || weight(unit) < 2;
    ui.rename.disabled = ui.discard.disabled = !unit;
    ui.next.disabled = !offers.length;
    [ui.undo.disabled, ui.redo.disabled] = [!units.past.length, !units.future.length];
  }

  function marksOf(unit) {
    const { number, label } = unit;
    const mark = {
      id: number,
      tag: number,
      title: label,
      share: weight(unit) / references.length,
      kind: number === currentNumber ? "held" : "",
    };
    return unit.parts.map((part) => ({ ...part, ...mark }));
  }

  function entryOf(unit) {
    const note = referencesOf(unit.parts).map(letter).join("");
    return {
      id: unit.number,
      label: unit.label,
      examples: units.examples(unit),
      note,
      current: unit.number === currentNumber,
    };
  }

  function drawShape() {
    const tiers = references
      .map((_, n) => references.length - n)
      .flatMap((n) => {
        const own = units.now.filter((unit) => weight(unit) === n);
        if (!own.length && references.length > FEW) return [];
        const tier = copy(ui.tier);
        const { level, blocks, size } = parts(tier);
        tier.title = tier.ariaLabel = fill(tier.ariaLabel, { n });
        tier.style.setProperty("--share", n / references.length);
        [level.textContent, size.textContent] = [`×${n}`, own.length];
        blocks.append(...own.map(drawBlock));
        return [tier];
      });
    ui.shape.replaceChildren(...tiers);
  }

  function drawBlock({ number, label }) {
    const block = make("button", {
      type: "button",
      tabIndex: -1,
      textContent: number,
      title: label,
      ariaCurrent: String(number === currentNumber),
    });
    block.addEventListener("click", () => choose(number));
    return block;
  }

  /** Ends the current choice, and returns the focus to the text. */
  function settle(sentence, selection = []) {
    merging = false;
    texts.select(selection);
    picker.clear();
    texts.focus();
    say(sentence);
    draw();
    if (selection.length) texts.reveal();
  }

  /** Applies a change. If `change` returns a unit's number, that unit is opened for editing. */
  function apply(sentence, change) {
    currentNumber = change() ?? currentNumber;
    settle(sentence);
    changed();
  }

  function choose(number) {
    const [unit, selection] = [units.get(number), texts.selection()];
    if (merging && unit !== held()) return apply("merged", () => units.merge(held(), unit));
    currentNumber = number;
    if (selection.length) apply("added", () => units.add(unit, selection));
    else settle("holding");
  }

  function visit(part) {
    settle("selected", [part]);
  }

  const actions = {
    create: () => apply("made", () => units.create(texts.selection())),
    add: () => choose(currentNumber),
    keep: () => (texts.keep(), say("keeping"), draw(), texts.focus()),
    next: () =>
      visit(
        offers[
          (offers.findIndex((offer) => texts.selection().some((part) => overlap(part, offer))) +
            1) %
            offers.length
        ],
      ),
    rename: () => (ui.name.focus(), ui.name.select()),
    merge() {
      if (merging) return settle("holding");
      texts.select([]);
      merging = true;
      say("merging");
      draw();
      if (matchMedia("(hover: hover)").matches) picker.search();
    },
    split() {
      const ticked = unitEditor.ticked();
      if (ticked.length && ticked.length < weight(held()))
        return apply("made", () => units.split(held(), ticked));
      settle("splitting");
      ui.contributors.querySelector("input").focus();
    },
    discard: () => apply("removed", () => units.remove(held(), held().parts)),
    undo: () => apply("undone", () => units.undo()),
    redo: () => apply("redone", () => units.redo()),
    escape() {
      if (!merging && !texts.selection().length) currentNumber = null;
      settle("start");
    },
  };

  return {
    show(shown, value) {
      references = shown.references;
      [units, similar, currentNumber, merging] = [
        new Units(references, value),
        suggestionsIn(references),
        null,
        false,
      ];
      texts.show(references);
      picker.reset();
      say("start");
      draw();
    },
    value: () => units.toAnswer(),
    focus: texts.focus,
    long: true,
    key: mountToolbar(root, ui, actions, picker),
  };
}
