// Extracts the edits from a correction. The result must equal that of
// manyvoices/scoring/corrections/edits.py.

import { ratio } from "./ratio.js";

const ALIKE = 0.7;

/**
 * Each edit replaces the source's tokens from `a` up to `b` with the target's from `c` up to `d`.
 */
export function extract(source, target) {
  const edit = (a, b, c, d) => ({
    a,
    b,
    c,
    d,
    kind: kindOf(source.slice(a, b), target.slice(c, d)),
  });
  const joined = [];
  for (const [a, b, c, d] of runs(source, target)) {
    const last = joined.at(-1);
    const both = last && a - last.b <= 2 && edit(last.a, b, last.c, d);
    if (both?.kind === "order") joined.splice(-1, 1, both);
    else joined.push(edit(a, b, c, d));
  }
  return joined.flatMap((run) => {
    const { a, b, c, d } = run;
    if (b - a !== d - c) return run;
    const pairs = Array.from({ length: b - a }, (_, n) => edit(a + n, a + n + 1, c + n, c + n + 1));
    return pairs.every(isSlight) ? pairs : run;
  });
}

export const isSlight = ({ kind }) => kind === "spelling" || kind === "case";

// This imitates Python's casefold. It goes letter by letter, so that a final sigma is not special.
const fold = (token) => token.replace(/[^ı]/gu, (x) => x.toLowerCase().toUpperCase().toLowerCase());

function kindOf(old, fresh) {
  const [before, after] = [old.map(fold), fresh.map(fold)];
  if (/^\p{P}*$/u.test([...old, ...fresh].join(""))) return "punctuation";
  if (!old.length || !fresh.length) return old.length ? "deletion" : "insertion";
  if (before.join(" ") === after.join(" ")) return "case";
  const [one, other] = [before.join(""), after.join("")];
  if (before.sort().join(" ") === after.sort().join(" ")) return "order";
  const near = old.length === 1 && fresh.length === 1 && ratio(one, other) >= ALIKE;
  return near || one === other ? "spelling" : "replacement";
}

/** Yields the runs of tokens that differ. Where alignments tie, the earliest tokens are matched. */
function* runs(source, target) {
  // rest[i][j] is the length of the longest common subsequence from places i and j onwards.
  const rest = Array.from({ length: source.length + 1 }, () => new Uint16Array(target.length + 1));
  for (let i = source.length - 1; i >= 0; i--) {
    const [row, below] = [rest[i], rest[i + 1]];
    for (let j = target.length - 1; j >= 0; j--)
      row[j] = source[i] === target[j] ? below[j + 1] + 1 : Math.max(below[j], row[j + 1]);
  }
  let [i, j, start, first] = [0, 0, 0, 0];
  while (i < source.length && j < target.length) {
    if (source[i] === target[j]) {
      if (start < i || first < j) yield [start, i, first, j];
      [start, first] = [++i, ++j];
    } else if (rest[i + 1][j] >= rest[i][j + 1]) i++;
    else j++;
  }
  if (start < source.length || first < target.length)
    yield [start, source.length, first, target.length];
}
