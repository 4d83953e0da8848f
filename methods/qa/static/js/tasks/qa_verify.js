import { parts } from "../dom.js";
import { mountStep } from "../qa/step.js";

export function mount(root, changed) {
  const ui = parts(root);
  const widget = mountStep(root, changed, {
    form: ({ reference, text, question, answer }, words) => ({
      fields: [
        [words.question, question],
        [words.expected, reference[1]],
        [words.answer, answer],
        [words.reference, reference],
        [words.summary, text],
      ],
      questions: [
        {
          key: "verdict",
          kind: "choice",
          prompt: words.prompt,
          options: ["correct", "incorrect"].map((key) => ({
            key,
            label: words[key],
            definition: "",
          })),
        },
      ],
    }),
  });
  return {
    ...widget,
    show(shown, value) {
      widget.show(shown, value);
      // The two long texts are seldom needed, so they go below the verdict.
      ui.texts.replaceChildren(...[...ui.fields.children].slice(-2));
    },
  };
}
