// Parts of several texts, as {reference, start, end} in UTF-16 units. Knows nothing of the page.

import { quoted, toUnits, wordsOf } from "../passage.js";

export const letter = (reference) => String.fromCharCode(65 + reference);
export const list = (value) => (Array.isArray(value) ? value : []);
export const overlap = (a, b) => a.reference === b.reference && a.start < b.end && b.start < a.end;
export const within = (parts, reference) => parts.filter((part) => part.reference === reference);
export const referencesOf = (parts) => [...new Set(parts.map((part) => part.reference))];
export const inOrder = (a, b) => a.reference - b.reference || a.start - b.start || a.end - b.end;
export const quote = (texts, parts) =>
  parts.map(({ reference, start, end }) => texts[reference].slice(start, end)).join(" … ");

/** In order, with those that overlap or have only spaces between them made one. */
export function joined(texts, parts) {
  const found = [];
  for (const { reference, start, end } of parts.toSorted(inOrder)) {
    const last = found.at(-1);
    if (last?.reference === reference && !texts[reference].slice(last.end, start).trim())
      last.end = Math.max(last.end, end);
    else found.push({ reference, start, end });
  }
  return found;
}

export const writeParts = (texts, parts) =>
  parts.map((part) => quoted(texts[part.reference], part));

/** Those of a draft's parts that quote the text truly. */
export function readParts(texts, reference, sent) {
  const text = Number.isInteger(reference) && texts[reference];
  return list(text && sent)
    .filter((part) =>
      [part?.start, part?.end].every((offset) => Number.isInteger(offset) && offset >= 0),
    )
    .map((part) => ({
      reference,
      start: toUnits(text, part.start),
      end: toUnits(text, part.end),
      said: part.text,
    }))
    .filter(({ start, end, said }) => start < end && text.slice(start, end) === said);
}

/** Without punctuation and emoji. */
export function wordsIn(text, reference) {
  return wordsOf(text)
    .filter(({ start, end }) => /[\p{L}\p{N}]/u.test(text.slice(start, end)))
    .map((word) => ({ reference, ...word }));
}

/** From the first to the last word of each run. `groupOf(word)` names a word's run, or is null. */
export function runs(words, groupOf) {
  const found = [];
  let before = null;
  for (const word of words) {
    const group = groupOf(word);
    if (group !== null && group === before) found.at(-1).end = word.end;
    else if (group !== null) found.push({ ...word });
    before = group;
  }
  return found;
}
