import { copy, fill, parts } from "../dom.js";

export function mount(root, changed) {
  const ui = parts(root);
  const inputs = () => [...ui.boxes.querySelectorAll("input")];
  let limits;

  function addBox() {
    const box = copy(ui.box);
    const n = inputs().length + 1;
    if (n > 1) box.ariaLabel = box.placeholder = fill(box.dataset.another, { n });
    ui.boxes.append(box);
  }

  /** Keeps an empty box below the filled ones, while more answers are allowed. */
  function offerBox() {
    while (inputs().length < limits.min_answers) addBox();
    if (inputs().length < limits.max_answers && inputs().every((input) => input.value)) addBox();
  }

  root.addEventListener("input", () => {
    offerBox();
    changed();
  });

  // Enter moves to the next box. In an empty box or the last one, the runner submits the task.
  root.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.isComposing || event.keyCode === 229) return;
    const next = event.target.nextElementSibling;
    if (next && event.target.value && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      next.focus();
    }
  });

  return {
    show(shown, value) {
      limits = shown;
      ui.context.textContent = shown.context;
      ui.question.textContent = shown.question;
      ui.several.hidden = shown.max_answers === 1;
      const sentence = shown.min_answers === shown.max_answers ? "exact" : "range";
      ui.several.textContent = fill(ui.several.dataset[sentence], shown);
      // The first box stays, so that a phone's keyboard does not close between tasks.
      for (const input of inputs().slice(1)) input.remove();
      const answers = value?.answers ?? [];
      while (inputs().length < Math.max(answers.length, 1)) addBox();
      inputs().forEach((input, n) => (input.value = answers[n] ?? ""));
      offerBox();
    },
    value: () => ({
      answers: inputs()
        .map((input) => input.value)
        .filter((text) => text.trim()),
    }),
    focus: () => inputs()[0].focus({ preventScroll: true }),
  };
}
