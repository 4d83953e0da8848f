// Finds edits that look larger than a minimal correction needs, so that the editor can warn.

import { isSlight } from "./edits.js";
import { UNSPACED } from "./tokens.js";

const MANY_WORDS = 5;

// A Chinese character counts as half a word, and punctuation does not count.
const words = (tokens) =>
  tokens.reduce((sum, x) => sum + (UNSPACED.test(x) ? 0.5 : /[\p{L}\p{N}]/u.test(x) ? 1 : 0), 0);

/** Returns the edits that are `large`, and whether together they change `most` of the sentence. */
export function largeEdits(source, target, edits) {
  const size = (x) =>
    isSlight(x) ? 0 : Math.max(words(source.slice(x.a, x.b)), words(target.slice(x.c, x.d)));
  const total = edits.reduce((sum, x) => sum + size(x), 0);
  // An empty source has to be written in full, and an emptied box is about to be filled again.
  if (!source.length || !target.length) return { large: [], most: false };
  return {
    large: edits.filter((x) => size(x) >= MANY_WORDS),
    most: total >= MANY_WORDS && total > words(source) / 2,
  };
}
