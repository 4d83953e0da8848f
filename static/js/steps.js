// The steps that come before or between tasks, such as consent and the questionnaire. The server
// sends each step as the HTML inside a form.

import { toNumber } from "./dom.js";

const BODIES = {
  consent: (form, yes, { version }) => ({ consent: yes, version }),
  warning: (form, yes) => ({ warning: yes }),
  questionnaire: (form) => ({
    questionnaire: Object.fromEntries([...form.querySelectorAll("fieldset")].map(answer)),
  }),
  feedback: () => ({}),
  retry: () => ({ go_on: true }),
};

/**
 * Returns a question's key and answer. Null means "prefer not to say". An undefined answer is left
 * out of the request, and the server asks for it.
 */
function answer(fieldset) {
  const { key, kind } = fieldset.dataset;
  if (fieldset.querySelector("[data-unsaid]").checked) return [key, null];
  const chosen = [...fieldset.querySelectorAll(":checked")].map((input) => input.value);
  const { value } = fieldset.querySelector("input");
  return [key, { choice: chosen[0], choices: chosen, number: toNumber(value), text: value }[kind]];
}

export function mountSteps(form, send) {
  let current;
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    send(() => BODIES[current.state](form, event.submitter?.value === "yes", current), {
      settles: "step",
    });
  });
  // Giving an answer clears "prefer not to say", and ticking that clears the answer.
  form.addEventListener("input", ({ target }) => {
    for (const input of target.closest("fieldset").querySelectorAll("input")) {
      if ("unsaid" in input.dataset === "unsaid" in target.dataset) continue;
      if (["radio", "checkbox"].includes(input.type)) input.checked = false;
      else input.value = "";
    }
    target.closest("fieldset").querySelector(".error").hidden = true;
  });

  return {
    show(reply) {
      // The server has rendered and sanitised this HTML.
      if (reply.html !== current?.html) form.innerHTML = reply.html;
      current = reply;
    },
    focus: () => (form.querySelector("[autofocus]") ?? form).focus({ preventScroll: true }),
    /** Shows each error at its question. The server starts an error with that question's key. */
    refuse(errors) {
      const faulty = [...form.querySelectorAll("fieldset")].filter((fieldset) => {
        const [start, note] = [`${fieldset.dataset.key}: `, fieldset.querySelector(".error")];
        note.textContent =
          errors.find((error) => error.startsWith(start))?.slice(start.length) ?? "";
        return !(note.hidden = !note.textContent);
      });
      faulty[0]?.querySelector("input").focus();
      return faulty.length ? [] : errors;
    },
  };
}
