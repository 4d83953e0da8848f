// When a correction looks larger than it needs to be.

import { isSlight } from "./edits.js";
import { UNSPACED } from "./tokens.js";

const MANY_WORDS = 5;

// A Chinese character is about half a word, and a mark is none.
const words = (tokens) =>
  tokens.reduce((sum, x) => sum + (UNSPACED.test(x) ? 0.5 : /[\p{L}\p{N}]/u.test(x) ? 1 : 0), 0);

/** The edits that are `large`, and whether together they change `most` of the sentence. */
export function excess(source, target, edits) {
  const size = (x) =>
    isSlight(x) ? 0 : Math.max(words(source.slice(x.a, x.b)), words(target.slice(x.c, x.d)));
  const total = edits.reduce((sum, x) => sum + size(x), 0);
  // Where there was nothing, everything has to be written. An emptied box is about to be filled.
  if (!source.length || !target.length) return { large: [], most: false };
  return {
    large: edits.filter((x) => size(x) >= MANY_WORDS),
    most: total >= MANY_WORDS && total > words(source) / 2,
  };
}
