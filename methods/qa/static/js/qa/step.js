// Draws a step of QAEval with the form's widget. The wording comes from the step's template.

import { make, parts } from "../dom.js";
import { mount as mountForm } from "../tasks/form.js";

/**
 * `form(shown, words)` gives {fields, questions}. A field is [label, text], where the text may be
 * [before, marked, after]. `toForm` and `fromForm` turn the step's answer into the form's and back.
 */
export function mountStep(root, changed, { form, toForm = (x) => x, fromForm = (x) => x }) {
  const ui = parts(root);
  const widget = mountForm(root, changed);
  return {
    ...widget,
    show(shown, value) {
      const { fields = [], questions } = form(shown, ui.words.dataset);
      const complete = (question) => ({ definition: "", options: [], ...question });
      widget.show(
        {
          fields: fields.map(([label, text]) => ({ label, text, as: "text" })),
          questions: questions.map(complete),
        },
        value && toForm(value),
      );
      ui.fields.querySelectorAll(".passage").forEach((element, n) => {
        const text = fields[n][1];
        if (Array.isArray(text))
          element.replaceChildren(text[0], make("mark", {}, text[1]), text[2]);
      });
    },
    value: () => fromForm(widget.value()),
  };
}
