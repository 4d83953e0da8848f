// The annotator's page: asks for tasks, keeps drafts, handles keys and shows each state.
//
// A task type's script exports mount(root, changed, submit), which returns its widget:
//   show(shown, value)  displays a task; value is a draft, an earlier answer or null
//   value()             the answer as it stands, complete or not
//   focus()             puts the focus where the work starts
//   key(event)          optional; true if it used a key that was pressed outside a text box
//   settle()            optional; takes in input that is half made, just before it is submitted
//   refuse(errors)      optional; shows the server's errors in place, and returns what is left to say

import { mountAsides } from "./asides.js";
import { enableCopyButtons, fill, parts } from "./dom.js";
import * as drafts from "./drafts.js";
import { exchange, retryNow } from "./exchange.js";
import { mountSteps } from "./steps.js";
import { countTyping } from "./typing.js";

const WAIT_POLL = 5000;
const DOUBLE_PRESS = 600;
const ASKED = ["consent", "warning", "questionnaire"];
const MAY_GO_BACK = [undefined, "paused", "limit", "finished", "stopped"];

const page = document.body;
const ui = parts(page);
// In a lead's trial the server keeps nothing, so each request says where the trial stands.
const trial = "trial" in page.dataset ? { step: page.dataset.trial ? [] : null } : null;
let current = null;
const keeper = ui.kept && (await import("./keeping.js")).keepOnServer(ui.kept, () => current, () => widget.value());
const { mount } = await import(page.dataset.widget);
const widget = mount(ui.widget, () => {
  if (current?.lease && !trial) drafts.save(current.lease, widget.value());
  keeper?.changed();
  last = null;
  say([]);
}, submit);

// The questions that stand for a slot are ours and not the lead's, so they have translations.
const questions = new Map(JSON.parse(ui.widget.dataset.questions));
const steps = mountSteps(ui.step, send);
const typing = countTyping(ui.widget, () => current?.counts_typing && current.lease);

let protocol = Number(page.dataset.protocol);
let busy = false;
let poll, polling;
// What ended the task before this one, and when; null once this one has been touched.
let last = null;

/** `settles` names an action that ends the current task. */
async function send(body, { settles = "" } = {}) {
  if (polling) await polling; // A press must not be lost to a request that nobody asked for.
  if (busy) return;
  // The second half of a double click must not submit or skip a task that nobody has seen.
  if (last?.action === settles && performance.now() - last.at < DOUBLE_PRESS) return (current.lease ? widget : steps).focus();
  busy = true;
  clearTimeout(poll);
  page.ariaBusy = "true";
  const { lease, state } = current ?? {};
  const whole = () => ({ ...(trial && { ...trial, lease }), ...body() });
  const { status, reply } = await exchange(page.dataset, whole, () => (ui.trouble.hidden = false));
  ui.trouble.hidden = true;
  if (!trial) ui.cookieless.hidden = true;
  if (status === 200) {
    if (settles) drafts.drop(lease);
    await render(reply).catch(reportError); // Stop must still work, as it leads to a code.
    last = settles && (state === "task" || (ASKED.includes(state) && reply.state === "warning")) ? { action: settles, at: performance.now() } : null;
  }
  busy = false;
  page.ariaBusy = null;
  // Another tab has dealt with this task, or it belongs to somebody else: move on, and say so.
  if ((status === 404 || status === 409) && !polling) await resume();
  if (status === 403 && !trial && cookieless()) (ui.cookieless.hidden = false), scrollTo(0, 0);
  else if (status !== 200) say((status === 400 && (lease ? widget : steps).refuse?.(reply.errors)) || reply.errors);
}

export function tryDraft(draft = trial.draft) {
  trial.draft = draft;
  if (busy) setTimeout(tryDraft, 50);
  else resume();
}

const cookieless = () => !document.cookie.includes("csrftoken=");
const resume = () => send(() => ({}));

function submit() {
  widget.settle?.();
  const first = JSON.stringify(widget.value());
  const body = () => {
    const answer = widget.value();
    // An attempt that seemed to fail may have been saved, so an edit since then is a revision.
    const revise = current.state === "revise" || JSON.stringify(answer) !== first;
    return { lease: current.lease, answer, revise, typing: typing(), note: document.getElementById("ruling-note")?.value };
  };
  return send(body, { settles: "submit" });
}

async function render(reply) {
  if (reply.redirect) return location.assign(reply.redirect);
  const before = current;
  current = reply;
  const { answered, most } = reply.progress;
  const working = Boolean(reply.lease);
  const asking = ASKED.includes(reply.state);
  if (trial) [trial.step, ui.intro.innerHTML, ui.prose.innerHTML] = [reply.step, reply.intro, reply.instructions]; // Cleaned by the server.
  else if (working) await showProtocol(reply.protocol);
  // The instructions may hold what a content warning is about, so they wait for the steps.
  ui.prose.hidden = asking;
  ui.help.hidden = asking && !ui.intro.children.length;
  if (asking) showInstructions(!ui.help.hidden && (!before || (before.state === reply.state && !ui.instructions.hidden)));
  else if (ASKED.includes(before?.state) || reply.state === "retry") showInstructions(true);
  else if (before ? reply.lease !== before.lease : answered > 0) showInstructions(false);

  say([]);
  Object.assign(ui.bar, { max: most || 1, value: reply.completed && reply.state === "done" ? most : answered });
  ui.count.textContent = fill(ui.count.dataset[reply.phase ?? (working ? "working" : reply.html ? "asking" : "ended")], { answered, most });
  for (const part of page.querySelectorAll("[data-state]")) {
    part.hidden = !part.dataset.state.split(" ").includes(reply.state);
  }
  ui.widget.inert = !working; // A practice task stays in sight beneath its feedback.
  ui.back.hidden ||= Boolean(trial) || answered === 0 || Boolean(reply.phase) || !MAY_GO_BACK.includes(reply.reason);
  ui.skip.hidden ||= reply.phase === "test" || Boolean(reply.only);
  ui.stop.hidden ||= Boolean(reply.only);
  if (!trial) ui.leave.hidden ||= reply.reason === "withdrawn";

  // A setting that leaves the task as it was leaves a lead's trial answers too.
  if (trial && working && JSON.stringify([before?.lease, before?.shown]) === JSON.stringify([reply.lease, reply.shown])) return;
  if (working || reply.html) {
    const question = questions.get(reply.shown?.question);
    if (working) widget.show({ ...reply.shown, ...(question && { question }) }, (trial ? null : drafts.load(reply.lease)) ?? reply.draft ?? reply.answer ?? null);
    else steps.show(reply);
    if (working) keeper?.begin();
    // A preview must not take the focus, or its place on the page, from a lead who is typing.
    if (trial && parent !== window && !document.hasFocus()) return;
    scrollTo(0, 0);
    (working ? widget : steps).focus();
  } else if (reply.state === "wait") {
    showInstructions(false);
    ui.paused.hidden = !(ui.held.hidden = reply.reason === "paused");
    poll = setTimeout(() => (polling = resume().then(() => (polling = null))), WAIT_POLL);
  } else {
    showEnding(reply);
  }
}

function showEnding(reply) {
  showInstructions(false);
  for (const part of page.querySelectorAll("[data-reason]")) part.hidden = !part.dataset.reason.split(" ").includes(reply.reason);
  ui.completed.hidden = !reply.completed;
  ui.saved.hidden = ["withdrawn", "excluded"].includes(reply.reason);
  ui.left.hidden = reply.completed;
  ui.code.textContent = reply.code;
  ui.return.hidden = !reply.return_url;
  ui.return.href = reply.return_url ?? "";
  ui.ending.focus();
}

/** A task shows the version of the instructions that its lease records. */
async function showProtocol(wanted) {
  if (wanted === protocol) return;
  const response = await fetch(`instructions/${wanted}/`).catch(() => null);
  if (!response?.ok) return location.reload();
  ui.prose.innerHTML = await response.text(); // Rendered and cleaned by the server.
  protocol = wanted;
  setTimeout(showInstructions, 0, true);
}

function showInstructions(open) {
  ui.instructions.hidden = !open;
  ui.help.ariaExpanded = String(open);
}

function toggleInstructions() {
  showInstructions(ui.instructions.hidden);
  if (!ui.instructions.hidden) scrollTo(0, 0);
}

function say(errors) {
  ui.errors.textContent = errors.join("\n");
  ui.errors.hidden = errors.length === 0;
}

function onKey(event) {
  // The Enter that confirms an input method's candidate is not ours. Safari only gives it away by 229.
  if (event.isComposing || event.keyCode === 229 || event.defaultPrevented || event.target.closest(".aside")) return;
  const writing = event.target.matches("input:not([type=radio], [type=checkbox]), textarea");
  const onControl = event.target.matches("button, a, summary, textarea, audio");
  if (event.key === "F1" || (/^[?؟？]$/.test(event.key) && !writing)) {
    toggleInstructions();
  } else if (!current?.lease || (event.repeat && event.key === "Enter")) {
    return;
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey || !onControl)) {
    submit();
  } else if (writing || !widget.key?.(event)) {
    return;
  }
  event.preventDefault();
}

const clicks = {
  submit,
  skip: () => send(() => ({ lease: current.lease, skip: true }), { settles: "skip" }),
  back: () => send(() => ({ back: true })),
  cancel: () => send(() => ({}), { settles: "cancel" }),
  stop: async () => (await keeper?.flush(), send(() => ({ stop: true }))),
  finish: () => send(() => ({ stop: true })),
  continue: () => send(() => ({ go_on: true })),
  reconsider: () => send(() => ({ go_on: true })),
  retry: retryNow,
  help: toggleInstructions,
};
for (const [name, action] of Object.entries(clicks)) ui[name].addEventListener("click", action);
addEventListener("keydown", onKey);
enableCopyButtons();
if (!trial) mountAsides(ui, send, () => current.lease);

// Browsers drop cookies inside other sites' frames, and nothing could be saved without them.
const obstacle = !trial && (top !== self ? ui.framed : cookieless() && ui.cookieless);
if (obstacle) {
  obstacle.hidden = false;
  ui.count.hidden = ui.bar.hidden = true;
} else resume();
