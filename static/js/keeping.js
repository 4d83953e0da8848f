// For long tasks: sends the draft to the server, and renews the lease while its holder is working.
//
// A draft stays in the browser only until the server has it, so one that is found here is the newer.

import * as drafts from "./drafts.js";
import { post } from "./exchange.js";

const AFTER_CHANGE = 1500;

/** `task()` is the reply with the task in hand, and `value()` its answer as it stands. */
export function keepOnServer(status, task, value) {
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

  // One at a time, so that an older draft never arrives after a newer one.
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
    /** When a task is shown. */
    begin() {
      status.textContent = "";
      kept = changes;
      changes += Boolean(drafts.load(task().lease));
      wait(AFTER_CHANGE);
    },
  };
}
