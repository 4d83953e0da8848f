// Splits a sentence into tokens, exactly as manyvoices/scoring/corrections/tokens.py does.

export const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/u;
const LETTERS = String.raw`(?:(?!${UNSPACED.source})[\p{L}\p{N}]\p{M}*)+`;
const WORD = new RegExp(
  String.raw`${LETTERS}(?:(?:['’ʼ-]|(?<=\p{Nd})[.,](?=\p{Nd}))${LETTERS})*`,
  "uy",
);
// This uses Python's set of white space, which differs slightly from JavaScript's \s.
const CHUNK = /[^\p{White_Space}\x1c-\x1f]+/gu;
const CLITIC = /^['’]\p{L}+$/u;
const graphemes = new Intl.Segmenter();

/** Returns a sentence's `text` and `tokens`, with the offsets at which each `starts` and `ends`. */
export function cut(typed, tokenised = false, known = null) {
  const text = tokenised ? typed : typed.normalize("NFC");
  const [starts, ends] = [[], []];
  for (const { 0: chunk, index } of text.matchAll(CHUNK)) {
    const whole = tokenised && (!known || known.has(chunk) || CLITIC.test(chunk));
    for (let at = 0; at < chunk.length;) {
      starts.push(index + at);
      at = whole ? chunk.length : tokenEnd(chunk, at);
      ends.push(index + at);
    }
  }
  return { text, starts, ends, tokens: starts.map((start, n) => text.slice(start, ends[n])) };
}

/**
 * Tokenises what an annotator typed. If the task's text was tokenised already, only the new chunks
 * are split further.
 */
export function cutTyped({ source, text, tokenised }, typed) {
  return cut(typed, tokenised, new Set(`${source} ${text}`.match(CHUNK)));
}

/** Returns the text from one token up to another, with its original spacing. */
export const quote = ({ text, starts, ends }, from, to) =>
  from < to ? text.slice(starts[from], ends[to - 1]) : "";

function tokenEnd(chunk, at) {
  WORD.lastIndex = at;
  if (WORD.test(chunk)) return WORD.lastIndex;
  const { index, segment } = graphemes.segment(chunk).containing(at);
  return index + segment.length;
}
