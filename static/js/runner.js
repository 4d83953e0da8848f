// The annotator's page: asks for tasks, keeps drafts, handles keys and shows each state.
//
// A task type's script exports mount(root, changed), which returns its widget:
//   show(shown, value)  displays a task; value is a draft, an earlier answer or null
//   value()             the answer as it stands, complete or not
//   focus()             puts the focus where the work starts
//   key(event)          optional; true if it used a key that was pressed outside a text box
//   refuse(errors)      optional; shows the server's errors in place, and returns what is left to say

import { enableCopyButtons, fill, parts } from "./dom.js";
import * as drafts from "./drafts.js";
import { exchange, retryNow } from "./exchange.js";

const WAIT_POLL = 5000;
const DOUBLE_PRESS = 600;

const page = document.body;
const ui = parts(page);
// In a lead's trial the server keeps nothing, so each request says where the trial stands.
const trial = "trial" in page.dataset ? {} : null;
const { mount } = await import(page.dataset.widget);
const widget = mount(ui.widget, () => {
  if (current?.lease && !trial) drafts.save(current.lease, widget.value());
  last = null;
  say([]);
});

let current = null;
let protocol = Number(page.dataset.protocol);
let busy = false;
let poll;
// What ended the task before this one, and when; null once this one has been touched.
let last = null;

/** `settles` names an action that ends the current task. */
async function send(body, { settles = "" } = {}) {
  if (busy) return;
  // The second half of a double click must not submit or skip a task that nobody has seen.
  if (last?.action === settles && performance.now() - last.at < DOUBLE_PRESS) return widget.focus();
  busy = true;
  clearTimeout(poll);
  page.ariaBusy = "true";
  const { lease, state } = current ?? {};
  const whole = () => ({ ...(trial && { ...trial, lease }), ...body() });
  const { status, reply } = await exchange(page.dataset, whole, () => (ui.trouble.hidden = false));
  ui.trouble.hidden = true;
  if (status === 200) {
    if (settles) drafts.drop(lease);
    await render(reply);
    last = settles && state === "task" ? { action: settles, at: performance.now() } : null;
  }
  busy = false;
  page.ariaBusy = null;
  // Another tab has dealt with this task, or it belongs to somebody else: move on, and say so.
  if (status === 404 || status === 409) await resume();
  if (status !== 200) say((status === 400 && widget.refuse?.(reply.errors)) || reply.errors);
}

export function tryDraft(draft = trial.draft) {
  trial.draft = draft;
  if (busy) setTimeout(tryDraft, 50);
  else resume();
}

const resume = () => send(() => ({}));

function submit() {
  const first = JSON.stringify(widget.value());
  const body = () => {
    const answer = widget.value();
    // An attempt that seemed to fail may have been saved, so an edit since then is a revision.
    const revise = current.state === "revise" || JSON.stringify(answer) !== first;
    return { lease: current.lease, answer, revise };
  };
  return send(body, { settles: "submit" });
}

async function render(reply) {
  const before = current;
  current = reply;
  const { answered, most } = reply.progress;
  const working = Boolean(reply.lease);
  if (working && trial) ui.prose.innerHTML = reply.instructions; // Cleaned by the server.
  else if (working) await showProtocol(reply.protocol);
  if (before ? working && reply.lease !== before.lease : answered > 0) showInstructions(false);

  say([]);
  Object.assign(ui.bar, { max: most || 1, value: reply.completed && reply.state === "done" ? most : answered });
  ui.count.textContent = fill(ui.count.dataset[working ? "working" : "ended"], { answered, most });
  for (const part of page.querySelectorAll("[data-state]")) {
    part.hidden = !part.dataset.state.split(" ").includes(reply.state);
  }
  ui.back.hidden ||= Boolean(trial) || answered === 0 || reply.reason === "closed";

  // A setting that leaves the task as it was leaves a lead's trial answers too.
  if (trial && working && JSON.stringify([before?.lease, before?.shown]) === JSON.stringify([reply.lease, reply.shown])) return;
  if (working) {
    widget.show(reply.shown, drafts.load(reply.lease) ?? reply.answer ?? null);
    // A preview must not take the focus, or its place on the page, from a lead who is typing.
    if (trial && parent !== window && !document.hasFocus()) return;
    scrollTo(0, 0);
    widget.focus();
  } else if (reply.state === "wait") {
    showInstructions(false);
    ui.paused.hidden = !(ui.held.hidden = reply.reason === "paused");
    poll = setTimeout(resume, WAIT_POLL);
  } else {
    showEnding(reply);
  }
}

function showEnding(reply) {
  showInstructions(false);
  for (const part of page.querySelectorAll("[data-reason]")) part.hidden = !part.dataset.reason.split(" ").includes(reply.reason);
  ui.completed.hidden = !reply.completed;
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
  if (event.isComposing || event.keyCode === 229 || event.defaultPrevented) return;
  const typing = event.target.matches("input:not([type=radio], [type=checkbox]), textarea");
  const onControl = event.target.matches("button, a, summary, textarea, audio");
  if (event.key === "F1" || (event.key === "?" && !typing)) {
    toggleInstructions();
  } else if (!current?.lease || (event.repeat && event.key === "Enter")) {
    return;
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey || !onControl)) {
    submit();
  } else if (typing || !widget.key?.(event)) {
    return;
  }
  event.preventDefault();
}

const clicks = {
  submit,
  skip: () => send(() => ({ lease: current.lease, skip: true }), { settles: "skip" }),
  back: () => send(() => ({ back: true })),
  cancel: () => send(() => ({}), { settles: "cancel" }),
  stop: () => send(() => ({ stop: true })),
  finish: () => send(() => ({ stop: true })),
  continue: () => send(() => ({ go_on: true })),
  retry: retryNow,
  help: toggleInstructions,
};
for (const [name, action] of Object.entries(clicks)) ui[name].addEventListener("click", action);
addEventListener("keydown", onKey);
enableCopyButtons();
resume();
