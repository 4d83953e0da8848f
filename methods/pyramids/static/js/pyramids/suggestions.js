// Suggests contributors for a unit: similar passages in the references that have none yet.

import { similarityIn } from "../text_similarity.js";
import { quote, runs, wordsIn } from "./parts.js";

const ALIKE_ENOUGH = 0.16;
const CLAUSE = /[^]+?(?:[,;:.!?،؛؟।]\s|[，；：。！？—\n]|$)/g;

/** Returns each sentence and each of its clauses, since a unit is seldom a whole sentence. */
function stretchesOf(text, reference) {
  const sentences = new Intl.Segmenter(undefined, { granularity: "sentence" }).segment(text);
  const clauses = [...text.matchAll(CLAUSE)].map(({ index }) => index);
  const words = wordsIn(text, reference);
  return [
    ...runs(words, ({ start }) => sentences.containing(start).index),
    ...runs(words, ({ start }) => clauses.findLast((index) => index <= start)),
  ];
}

export function suggestionsIn(texts) {
  const stretches = texts.map((text, reference) =>
    stretchesOf(text, reference).map((part) => ({ part, text: quote(texts, [part]) })),
  );
  const similarity = similarityIn(stretches.flat().map(({ text }) => text));
  const best = (scored) =>
    scored.filter(({ score }) => score >= ALIKE_ENOUGH).sort((a, b) => b.score - a.score);
  return {
    similarity,
    /**
     * Returns at most one passage from each reference that is not `taken`, the most similar first.
     */
    offers(wordings, taken) {
      const nearest = (own) =>
        best(own.map(({ part, text }) => ({ part, score: similarity(text, wordings) }))).slice(
          0,
          1,
        );
      return best(
        stretches.filter((_, reference) => !taken.includes(reference)).flatMap(nearest),
      ).map(({ part }) => part);
    },
  };
}
