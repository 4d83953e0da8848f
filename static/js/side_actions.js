// The actions around an annotator's task: reporting a problem, leaving a comment, withdrawing, and
// handing a shared computer to the next person.

import { forgetStudy } from "./drafts.js";
import { postWithRetry } from "./requests.js";

/** Sends a form's text when it is submitted, and empties the box only once the server has it. */
function sendOnSubmit(form, ui, body) {
  const [{ text }, status] = [form.elements, form.querySelector("[role=status]")];
  text.addEventListener("input", () => (status.textContent = ""));
  form.addEventListener("submit", async (event) => {
    if (event.submitter?.formMethod === "dialog") return;
    event.preventDefault();
    const typed = text.value;
    const sent = body(typed);
    const waiting = () => (status.textContent = ui.trouble.firstElementChild.textContent);
    const { reply } = await postWithRetry(document.body.dataset, () => sent, waiting);
    // The box keeps its text if more was typed during the request, since that part is not sent yet.
    if (!reply.errors && text.value !== typed) return (status.textContent = "");
    if (!reply.errors) text.value = "";
    status.textContent = reply.errors?.join(" ") ?? status.dataset.sent;
  });
}

export function mountSideActions(ui, withdraw, lease) {
  sendOnSubmit(ui.comment, ui, (comment) => ({ comment }));
  sendOnSubmit(ui.problem.firstElementChild, ui, (problem) => ({ lease: lease(), problem }));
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
