// Marks stretches of a text by tapping, dragging or keys.
//
// Inside this file offsets are JavaScript's UTF-16 units. They are code points in and out.

import { copy, fill, make, parts } from "../dom.js";
import { nth, row } from "./controls.js";

const COLOURS = 6;

/** Words, and each other visible character on its own. None splits a grapheme. */
function wordsOf(text) {
  return [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(text)]
    .filter(({ segment }) => segment.trim())
    .map(({ index, segment }) => ({ start: index, end: index + segment.length }));
}

export function spans({ text, options, id }, ui, changed) {
  const element = copy(ui.spans);
  const own = parts(element);
  const words = wordsOf(text);
  const graphemes = new Intl.Segmenter().segment(text);
  const labels = options.map((option, number) => row(ui.pick, option, number));
  const colour = (label) => `colour-${Math.max(options.findIndex(({ key }) => key === label), 0) % COLOURS}`;
  let marks = [];
  // Numbers of words: where a mark was started, and where the keyboard is.
  let anchor = null;
  let cursor = 0;
  // The pieces on screen, each a plain span of text, so nothing drawn can shift an offset.
  let pieces = [];

  function draw() {
    const cuts = [...new Set([0, text.length, ...[...words, ...marks].flatMap(({ start, end }) => [start, end])])].sort((a, b) => a - b);
    let word = 0;
    pieces = cuts.slice(1).map((end, n) => {
      const start = cuts[n];
      const over = marks.filter((mark) => mark.start <= start && end <= mark.end);
      while (words[word]?.end <= start) word += 1;
      const piece = make(over.length ? "mark" : "span", { textContent: text.slice(start, end), start, end });
      if (over.length) piece.className = `${colour(over.at(-1).label)}${over.length > 1 ? " twice" : ""}`;
      piece.word = words[word]?.start <= start ? word : null;
      return piece;
    });
    own.text.replaceChildren(pieces.reduce((all, piece) => (all.append(piece), all), new DocumentFragment()));
    own.marks.replaceChildren(...marks.map(listed));
    own.nothing.hidden = marks.length > 0;
    point();
  }

  function point() {
    const { start, end } = anchor === null ? {} : stretch(anchor, cursor);
    for (const piece of pieces) {
      piece.classList.toggle("cursor", piece.word === cursor);
      piece.classList.toggle("begun", piece.start >= start && piece.end <= end);
    }
  }

  function listed(mark) {
    const entry = copy(ui.mark);
    const { quote, label, remove } = parts(entry);
    Object.assign(quote, { textContent: text.slice(mark.start, mark.end), className: colour(mark.label) });
    label.textContent = options.find(({ key }) => key === mark.label)?.label ?? "";
    remove.ariaLabel = fill(remove.dataset.name, { text: quote.textContent });
    remove.addEventListener("click", () => {
      update(marks.filter((other) => other !== mark));
      own.text.focus({ preventScroll: true });
    });
    return entry;
  }

  function update(now) {
    [marks, anchor, own.none.checked] = [now, null, false];
    draw();
    changed();
  }

  const stretch = (a, b) => ({ start: words[Math.min(a, b)].start, end: words[Math.max(a, b)].end });

  function add({ start, end }) {
    const label = labels.find(({ input }) => input.checked)?.key;
    own.spoken.textContent = fill(own.spoken.dataset.marked, { text: text.slice(start, end) });
    update([...marks.filter((mark) => !(mark.start === start && mark.end === end && mark.label === label)), { start, end, label }]);
  }

  function touch(word) {
    cursor = word;
    if (anchor !== null) return add(stretch(anchor, word));
    anchor = word;
    point();
  }

  /** The browser's selection within the text, widened to whole graphemes and without outer spaces. */
  function selected() {
    const range = getSelection().rangeCount && getSelection().getRangeAt(0);
    if (!range || range.collapsed || !range.intersectsNode(own.text)) return null;
    const [start, end] = ["start", "end"].map((side) => {
      const before = new Range();
      before.selectNodeContents(own.text);
      const place = [range[`${side}Container`], range[`${side}Offset`]];
      if (before.comparePoint(...place) <= 0) before.setEnd(...place);
      return before.toString().length;
    });
    const quote = text.slice(start, end);
    if (!quote.trim()) return null;
    const last = graphemes.containing(start + quote.trimEnd().length - 1);
    return { start: graphemes.containing(end - quote.trimStart().length).index, end: last.index + last.segment.length };
  }

  function markSelection() {
    const selection = selected();
    if (selection) getSelection().removeAllRanges(), add(selection);
    return Boolean(selection);
  }

  // The mouse may be let go outside the text. A finger's selection has handles, and so a button.
  own.text.addEventListener("mousedown", (down) => {
    if (down.button !== 0) return;
    if (down.detail > 1) down.preventDefault(); // A double click is two taps on one word.
    const finish = (up) => {
      const word = own.text.contains(up.target) ? up.target.word : null;
      if (!markSelection() && Number.isInteger(word)) touch(word);
    };
    addEventListener("mouseup", finish, { once: true });
  });
  document.addEventListener("selectionchange", function offer() {
    if (!element.isConnected) return document.removeEventListener("selectionchange", offer);
    own.selection.hidden = !matchMedia("(pointer: coarse)").matches || !selected();
  });
  own.selection.addEventListener("pointerdown", (event) => event.preventDefault());
  own.selection.addEventListener("click", markSelection);

  own.text.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || !words.length) return;
    const forward = own.text.matches(":dir(rtl)") ? -1 : 1;
    const step = { ArrowRight: forward, ArrowLeft: -forward, ArrowDown: 10, ArrowUp: -10, End: Infinity, Home: -Infinity }[event.key];
    if (step) {
      if (event.shiftKey) anchor ??= cursor;
      cursor = Math.min(Math.max(cursor + step, 0), words.length - 1);
      own.spoken.textContent = text.slice(words[cursor].start, words[cursor].end);
      point();
      own.text.querySelector(".cursor").scrollIntoView({ block: "nearest" });
    } else if (event.key === " ") touch(cursor);
    else if (event.key === "Backspace" && marks.length) update(marks.slice(0, -1));
    else if (event.key === "Escape") (anchor = null), point();
    else return;
    event.preventDefault();
  });

  labels.forEach(({ input, element, key }, number) => {
    Object.assign(input, { type: "radio", name: id, checked: number === 0 });
    element.classList.add(colour(key));
  });
  own.labels.append(...labels.map((label) => label.element));
  own.labels.hidden = labels.length === 0;
  own.none.addEventListener("change", changed);

  const toPoints = (offset) => [...text.slice(0, offset)].length;
  const toUnits = (offset) => [...text].slice(0, offset).join("").length;
  return {
    element,
    hint: "spans",
    target: own.text,
    set(value) {
      marks = (Array.isArray(value) ? value : []).map(({ start, end, label }) => ({ start: toUnits(start), end: toUnits(end), label }));
      own.none.checked = value?.length === 0;
      draw();
    },
    get() {
      if (!marks.length) return own.none.checked ? [] : undefined;
      return marks.map(({ start, end, label }) => ({ start: toPoints(start), end: toPoints(end), text: text.slice(start, end), label }));
    },
    /** Chooses the label, and ends a mark that has been started. */
    digit(digit) {
      const label = nth(labels, digit);
      if (label) label.input.checked = true;
      if (label && anchor !== null) touch(cursor);
      return false;
    },
  };
}
