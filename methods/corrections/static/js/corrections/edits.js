// The rule by which a correction becomes edits, exactly as in manyvoices/scoring/corrections/edits.py.

import { ratio } from "./ratio.js";

const ALIKE = 0.7;

/** Each edit puts the target's tokens from `c` up to `d` in the place of the source's from `a` up to `b`. */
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

// Python's casefold. A letter at a time, so that a final sigma is like any other.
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

/** Where alignments tie, tokens are kept as early as they can be. */
function* runs(source, target) {
  // How many tokens the two have in common from each pair of places onwards.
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
