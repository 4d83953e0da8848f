// Saves the draft of a long task on the server, and renews the task's lease while the annotator is
// active.
//
// The browser deletes its copy of a draft once the server has it. So if both have a draft, the
// browser's is the newer.

import * as drafts from "./drafts.js";
import { post } from "./requests.js";

const AFTER_CHANGE = 1500;

/** `task()` returns the server's reply with the current task, and `value()` its answer so far. */
export function startAutosave(status, task, value) {
  let changes = 0;
  let kept = 0;
  let active = false;
  let sending = Promise.resolve();
  let timer;

  function wait(milliseconds) {
    clearTimeout(timer);
    timer = setTimeout(flush, milliseconds);
  }

  async function send() {
    const [{ lease, renew_seconds }, now] = [task() ?? {}, changes];
    if (!renew_seconds) return;
    wait(renew_seconds * 1000);
    if (!active && now === kept) return;
    active = false;
    const { next, pass } = document.body.dataset;
    const response = await post(next, pass, { lease, draft: now === kept ? null : value() }).catch(
      () => null,
    );
    if (now === kept || task()?.lease !== lease) return;
    if (response?.ok) kept = now;
    if (kept === changes) drafts.forget(lease);
    status.textContent = status.dataset[response?.ok ? "saved" : "local"];
  }

  // Drafts are sent one at a time, so that an older one never arrives after a newer one.
  const flush = () => (sending = sending.then(send));

  for (const name of ["pointerdown", "keydown", "scroll"])
    addEventListener(name, () => (active = true), { capture: true, passive: true });
  addEventListener("online", flush);
  document.addEventListener("visibilitychange", flush);
  return {
    flush,
    changed() {
      changes += 1;
      status.textContent = "";
      wait(AFTER_CHANGE);
    },
    /** Call this when a task is shown. A draft that was left in the browser is then sent. */
    begin() {
      status.textContent = "";
      kept = changes;
      changes += Boolean(drafts.load(task().lease));
      wait(AFTER_CHANGE);
    },
  };
}
