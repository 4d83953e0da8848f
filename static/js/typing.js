// Counts how text got into a task's boxes. No key and no text is kept, only numbers.

import * as drafts from "./drafts.js";

/** `lease` gives the task to count for, if any. Returns a function that gives its counts. */
export function countTyping(root, lease) {
  // Counts outlast a reload, as the draft does.
  const counts = () => (lease() && drafts.load(`${lease()} typing`)) || undefined;
  const add = (name, n) =>
    n > 0 &&
    lease() &&
    drafts.save(`${lease()} typing`, { ...counts(), [name]: (counts()?.[name] ?? 0) + n });
  let before = null;

  // By lengths and not by keys, so that input methods, dictation and prediction count as typing.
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
