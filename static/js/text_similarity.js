// Measures how alike two texts are in spelling, as the cosine of their character n-grams weighted
// by tf-idf.

// In these scripts one character says as much as several letters, so their n-grams are shorter.
const DENSE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/u;

/** Removes case and accents. */
export const fold = (text) =>
  text
    .normalize("NFKD")
    .replace(/\p{Mn}/gu, "")
    .toLowerCase();

function grams(text) {
  return (fold(text).match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).flatMap((word) => {
    const [letters, sizes] = DENSE.test(word) ? [[...word], [1, 2]] : [[...` ${word} `], [3, 4]];
    return sizes.flatMap((size) =>
      letters.slice(size - 1).map((_, at) => letters.slice(at, at + size).join("")),
    );
  });
}

/**
 * Returns a function (text, wordings) that gives the text's highest similarity to any of the
 * wordings, from 0 to 1. N-grams that are common in `corpus` count for little.
 */
export function similarityIn(corpus) {
  const [spread, vectors] = [new Map(), new Map()];
  for (const text of corpus)
    for (const gram of new Set(grams(text))) spread.set(gram, (spread.get(gram) ?? 0) + 1);

  function vector(text) {
    if (!vectors.has(text)) {
      const weights = new Map();
      for (const gram of grams(text))
        weights.set(
          gram,
          (weights.get(gram) ?? 0) + Math.log(1 + corpus.length / (spread.get(gram) ?? 1)),
        );
      vectors.set(text, { weights, length: Math.hypot(...weights.values()) || 1 });
    }
    return vectors.get(text);
  }

  function cosine(a, b) {
    let sum = 0;
    for (const [gram, weight] of a.weights) sum += weight * (b.weights.get(gram) ?? 0);
    return sum / a.length / b.length;
  }

  return (text, wordings) =>
    Math.max(0, ...wordings.map((wording) => cosine(vector(text), vector(wording))));
}
