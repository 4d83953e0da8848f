import { mountStep } from "../qa/step.js";

export function mount(root, changed) {
  // The form's widget ignores digits here, so 0 is free as the key for the commonest answer.
  const widget = mountStep(root, changed, {
    form: ({ question, text }) => ({
      questions: [{ key: "marks", kind: "spans", single: true, prompt: question, text }],
    }),
    toForm: ({ answer }) => (answer === undefined ? {} : { marks: answer ? [answer] : [] }),
    fromForm: ({ marks }) => (marks ? { answer: marks[0] ?? null } : {}),
  });
  const key = (event) => {
    if (event.key !== "0" || event.ctrlKey || event.metaKey || event.altKey)
      return widget.key(event);
    if (!event.repeat) root.querySelector(".nothing:not([hidden]) input")?.click();
    return true;
  };
  return { ...widget, key };
}
