// The steps before the work. The server sends each as the inside of a form.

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

/** Null for "prefer not to say". Undefined is left out, and the server asks for it. */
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
  // An answer and "prefer not to say" undo each other.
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
      if (reply.html !== current?.html) form.innerHTML = reply.html; // Rendered and cleaned by the server.
      current = reply;
    },
    focus: () => (form.querySelector("[autofocus]") ?? form).focus({ preventScroll: true }),
    /** The server starts each error with its question's key. */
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
