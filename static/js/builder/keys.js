// Keys name questions and options in the data. Until work begins, they follow what the lead types.

const FILLERS = /^(a|an|the|is|are|do|does|how|what|which|this|it|of|to|you)$/;

// Entries whose key has been decided: by the lead, or by data that hold it.
const settled = new WeakSet();
// The key that each stored entry had when the page was opened.
const stored = new WeakMap();

function slug(text) {
  const words =
    text
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  return (
    words
      .filter((word) => !FILLERS.test(word))
      .slice(0, 3)
      .join("_")
      .slice(0, 40) || "question"
  );
}

const questionsIn = (values) =>
  [values.questions, values.criteria, values.questionnaire].flatMap((list) => list ?? []);

export const settle = (entry) => settled.add(entry);

/** Notes the stored keys, and settles those that must stay. A question keeps a key that the lead chose. */
export function rememberKeys({ values, answered, pinned = [], recipes }) {
  for (const question of questionsIn(values)) {
    const { key, prompt, options = [] } = question;
    const automatic =
      key === prompt ||
      recipes.keys.includes(key) ||
      [key, key.replace(/_\d+$/, "")].includes(slug(prompt));
    for (const entry of [question, ...options]) {
      stored.set(entry, entry.key);
      if (answered || pinned.includes(key)) settle(entry);
    }
    if (!automatic) settle(question);
  }
}

/** Makes the key follow the entry's text, unless it is settled. `taken` are the keys that it must avoid. */
export function follow(entry, text, isQuestion, taken) {
  if (settled.has(entry)) return;
  const [stem, gap] = isQuestion ? [slug(text), "_"] : [text.trim(), " "];
  entry.key = stem;
  for (let n = 2; stem && taken.includes(entry.key); n += 1) entry.key = `${stem}${gap}${n}`;
}

/** The stored questions whose key or options' keys have changed, for the server to change what refers to them. */
export function keyChanges(values) {
  const isChanged = (entry) => stored.has(entry) && stored.get(entry) !== entry.key;
  return questionsIn(values).flatMap((question) => {
    const options = (question.options ?? [])
      .filter(isChanged)
      .map((option) => [stored.get(option), option.key]);
    const changed = isChanged(question) || (stored.has(question) && options.length > 0);
    return changed
      ? [{ old: stored.get(question), new: question.key, options: Object.fromEntries(options) }]
      : [];
  });
}
