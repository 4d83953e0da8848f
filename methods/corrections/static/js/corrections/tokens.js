// Cuts a sentence into tokens, exactly as manyvoices/scoring/corrections/tokens.py does.

export const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/u;
const LETTERS = String.raw`(?:(?!${UNSPACED.source})[\p{L}\p{N}]\p{M}*)+`;
const WORD = new RegExp(
  String.raw`${LETTERS}(?:(?:['’ʼ-]|(?<=\p{Nd})[.,](?=\p{Nd}))${LETTERS})*`,
  "uy",
);
// Python's spaces, which are not quite those of \s.
const CHUNK = /[^\p{White_Space}\x1c-\x1f]+/gu;
const CLITIC = /^['’]\p{L}+$/u;
const graphemes = new Intl.Segmenter();

/** A sentence: its `text`, its `tokens`, and where in the text each of them `starts` and `ends`. */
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

/** What somebody typed in a task. In tokenised text, only what is new is cut as raw text. */
export function cutTyped({ source, text, tokenised }, typed) {
  return cut(typed, tokenised, new Set(`${source} ${text}`.match(CHUNK)));
}

/** The tokens from one up to another, as they were written. */
export const quote = ({ text, starts, ends }, from, to) =>
  from < to ? text.slice(starts[from], ends[to - 1]) : "";

function tokenEnd(chunk, at) {
  WORD.lastIndex = at;
  if (WORD.test(chunk)) return WORD.lastIndex;
  const { index, segment } = graphemes.segment(chunk).containing(at);
  return index + segment.length;
}
