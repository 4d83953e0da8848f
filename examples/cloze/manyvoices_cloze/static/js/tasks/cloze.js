import { parts } from "../dom.js";

export function mount(root, changed) {
  const { sentence, word } = parts(root);
  word.addEventListener("input", changed);
  return {
    show(shown, value) {
      sentence.textContent = shown.sentence;
      word.value = value?.word ?? "";
    },
    value: () => ({ word: word.value }),
    focus: () => word.focus(),
  };
}
