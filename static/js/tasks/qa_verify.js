import { mountStep } from "../qa/step.js";

export function mount(root, changed) {
  return mountStep(root, changed, {
    form: ({ reference, text, question, answer }, words) => ({
      fields: [
        [words.reference, reference],
        [words.summary, text],
        [words.question, question],
        [words.expected, reference[1]],
        [words.answer, answer],
      ],
      questions: [{ key: "verdict", kind: "choice", prompt: words.prompt, options: ["correct", "incorrect"].map((key) => ({ key, label: words[key], definition: "" })) }],
    }),
  });
}
