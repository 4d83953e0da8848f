import { fill } from "../dom.js";
import { mountStep } from "../qa/step.js";

export function mount(root, changed) {
  let references = [];
  return mountStep(root, changed, {
    form(shown, words) {
      references = shown.references;
      const prompt = (n) => fill(words.reference, { letter: String.fromCharCode(65 + n) });
      return {
        questions: references.map((text, n) => ({
          key: `${n}`,
          kind: "spans",
          prompt: prompt(n),
          text,
        })),
      };
    },
    toForm: ({ answers }) => ({ ...answers }),
    fromForm: (said) => ({ answers: references.map((_, n) => said[n] ?? null) }),
  });
}
