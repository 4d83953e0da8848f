// What an annotator can do beside the task: report a problem, leave a comment, withdraw, and hand
// the computer to the next person.

import { forgetStudy } from "./drafts.js";
import { exchange } from "./exchange.js";

/** Sends a form's text, and empties it only once the server has it. */
function sending(form, ui, body) {
  const [{ text }, status] = [form.elements, form.querySelector("[role=status]")];
  text.addEventListener("input", () => (status.textContent = ""));
  form.addEventListener("submit", async (event) => {
    if (event.submitter?.formMethod === "dialog") return;
    event.preventDefault();
    const typed = text.value;
    const sent = body(typed);
    const waiting = () => (status.textContent = ui.trouble.firstElementChild.textContent);
    const { reply } = await exchange(document.body.dataset, () => sent, waiting);
    if (!reply.errors && text.value !== typed) return (status.textContent = ""); // What was added meanwhile is still to send.
    if (!reply.errors) text.value = "";
    status.textContent = reply.errors?.join(" ") ?? status.dataset.sent;
  });
}

export function mountAsides(ui, withdraw, lease) {
  sending(ui.comment, ui, (comment) => ({ comment }));
  sending(ui.problem.firstElementChild, ui, (problem) => ({ lease: lease(), problem }));
  ui.report.addEventListener("click", () => {
    ui.problem.querySelector("[role=status]").textContent = "";
    ui.problem.showModal();
  });
  ui.leave.addEventListener("click", () => ui.withdrawal.showModal());
  ui.withdrawal.addEventListener("submit", (event) => {
    if (event.submitter.formMethod === "dialog") return;
    event.preventDefault();
    ui.withdrawal.close();
    withdraw({ withdraw: true, remove_answers: event.target.elements.answers.checked });
  });
  ui.shared?.querySelector("button").addEventListener("click", () => ui.handover.showModal());
  ui.handover?.addEventListener(
    "submit",
    (event) => event.submitter.formMethod === "dialog" || forgetStudy(),
  );
}
