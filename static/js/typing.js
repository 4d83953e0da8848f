// Counts the characters that are typed, pasted and deleted in a task. Only the counts are kept,
// never keystrokes or text.

import * as drafts from "./drafts.js";

/**
 * `lease()` returns the task to count for, if any. The result is a function that returns that
 * task's counts.
 */
export function countTyping(root, lease) {
  // The counts are stored like a draft, so that they survive a reload.
  const counts = () => (lease() && drafts.load(`${lease()} typing`)) || undefined;
  const add = (name, n) =>
    n > 0 &&
    lease() &&
    drafts.save(`${lease()} typing`, { ...counts(), [name]: (counts()?.[name] ?? 0) + n });
  let before = null;

  // We compare lengths and do not count keys, so that input methods, dictation and prediction count
  // as typing.
  root.addEventListener("beforeinput", ({ target }) => {
    before = {
      length: target.value?.length,
      selected: target.selectionEnd - target.selectionStart,
    };
  });
  root.addEventListener("input", ({ target, inputType }) => {
    if (!inputType || !before || inputType.startsWith("history")) return;
    const added = target.value.length - before.length + before.selected;
    add("deleted", before.selected - Math.min(added, 0));
    add(/^insertFrom(Paste|Drop)/.test(inputType) ? "pasted" : "typed", added);
  });
  addEventListener("copy", () => add("copies", 1));
  addEventListener("blur", () => add("blurs", 1));
  return counts;
}
