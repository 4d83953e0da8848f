// Draws the edits between two sentences, and can undo one of them.

import { make } from "../dom.js";
import { extract } from "./edits.js";
import { quote } from "./tokens.js";

/** Returns the elements that show what an edit deletes and what it inserts. */
export function change(from, to, { a, b, c, d }) {
  const [old, fresh] = [make("del", {}, quote(from, a, b)), make("ins", {}, quote(to, c, d))];
  return a === b ? [fresh] : c === d ? [old] : [old, " ", fresh];
}

/** Draws the first sentence with the edits written into it. */
export function difference(from, to, edits = extract(from.tokens, to.tokens)) {
  return weave(from, edits, (edit) => {
    const { a, b, c, d } = edit;
    if (a < b) return change(from, to, edit);
    const gap = (n) =>
      n > 0 && n < to.tokens.length ? to.text.slice(to.ends[n - 1], to.starts[n]) : "";
    return [gap(c), ...change(from, to, edit), a ? "" : gap(d)];
  });
}

/** Draws the first sentence, marked where the second differs. An empty mark shows an insertion. */
export function marked(from, to) {
  return weave(from, extract(from.tokens, to.tokens), ({ a, b }) => [
    make("mark", {}, quote(from, a, b)),
  ]);
}

function weave({ text, starts, ends }, edits, draw) {
  let done = 0;
  const nodes = edits.flatMap((edit) => {
    const end = ends[edit.b - 1] ?? 0;
    const kept = text.slice(done, edit.a < edit.b ? starts[edit.a] : end);
    done = end;
    return [kept, ...draw(edit)];
  });
  return [...nodes, text.slice(done)];
}

/**
 * Returns the second text with one edit undone. The spaces beside that edit are restored too, and
 * all others stay as they are.
 */
export function without(from, to, { a, b, c, d }, cut) {
  const old = from.text.slice(from.ends[a - 1] ?? 0, from.starts[b]);
  const around = (middle) =>
    to.text.slice(0, to.ends[c - 1] ?? 0) + middle + to.text.slice(to.starts[d] ?? Infinity);
  const wanted = [...to.tokens.slice(0, c), ...from.tokens.slice(a, b), ...to.tokens.slice(d)];
  // Beside a hyphen whose other space has gone, the old spacing would join two words.
  return cut(around(old)).tokens.join(" ") === wanted.join(" ")
    ? around(old)
    : around(` ${old.trim()} `).trim();
}
