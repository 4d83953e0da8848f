// Functions on parts of texts, which do not touch the DOM. A part is {reference, start, end}, in
// UTF-16 units.

import { quoted, toUnits, wordsOf } from "../passage.js";

export const letter = (reference) => String.fromCharCode(65 + reference);
export const list = (value) => (Array.isArray(value) ? value : []);
export const overlap = (a, b) => a.reference === b.reference && a.start < b.end && b.start < a.end;
export const within = (parts, reference) => parts.filter((part) => part.reference === reference);
export const referencesOf = (parts) => [...new Set(parts.map((part) => part.reference))];
export const inOrder = (a, b) => a.reference - b.reference || a.start - b.start || a.end - b.end;
export const quote = (texts, parts) =>
  parts.map(({ reference, start, end }) => texts[reference].slice(start, end)).join(" … ");

/** Sorts parts, and joins those that overlap or have only spaces between them. */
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

/** Reads a draft's parts, and drops any whose quote does not match the text. */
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

/** Returns a part for each word, leaving out punctuation and emoji. */
export function wordsIn(text, reference) {
  return wordsOf(text)
    .filter(({ start, end }) => /[\p{L}\p{N}]/u.test(text.slice(start, end)))
    .map((word) => ({ reference, ...word }));
}

/**
 * Joins consecutive words of the same group into one part. `groupOf(word)` returns a word's group,
 * or null to skip it.
 */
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
