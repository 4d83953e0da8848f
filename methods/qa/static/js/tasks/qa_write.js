import { parts } from "../dom.js";
import { mountStep } from "../qa/step.js";

export function mount(root, changed) {
  const { impossible } = parts(root);
  impossible.addEventListener("change", changed);
  return mountStep(root, () => ((impossible.checked = false), changed()), {
    form({ reference }, words) {
      impossible.checked = false;
      return {
        fields: [[words.reference, reference]],
        questions: [{ key: "question", kind: "text", prompt: words.prompt }],
      };
    },
    toForm: (value) => ((impossible.checked = value.question === null), value),
    fromForm: ({ question = "" }) => ({ question: impossible.checked ? null : question }),
  });
}
