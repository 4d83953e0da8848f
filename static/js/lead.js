// The lead's pages: copy buttons, figures that stay current, and bars that follow a job to its end.

import { enableCopyButtons, make, parts } from "./dom.js";

const POLL = 700;
const LIVE = 4000;
const TIMEOUT = 20_000;
// A page that has been open this long may hold much typing, and its server may have gone.
const LONG_OPEN = 30_000;

const warning = (textContent) =>
  make("p", { className: "notice warning", role: "alert", textContent });
const stale = warning(
  "The server is not answering, so this page may be out of date. We keep trying.",
);
const unsent = warning(
  "Not sent: the server is not answering. What you entered is kept here. Try again in a moment.",
);

/** The text at an address, or null. While the server cannot be reached, the page says so. */
async function ask(address) {
  try {
    const response = await fetch(address, { signal: AbortSignal.timeout(TIMEOUT) });
    if (response.status < 500) {
      const text = await response.text();
      stale.remove();
      return response.ok && !response.redirected ? text : null;
    }
  } catch {
    // Offline, or timed out.
  }
  if (!stale.isConnected) document.querySelector("main").prepend(stale);
  return null;
}

async function watch(card) {
  const { bar, step } = parts(card);
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL));
    const job = await ask(card.dataset.job)
      .then(JSON.parse)
      .catch(() => null);
    if (job?.state === "done" || job?.state === "failed") break;
    if (job?.total) Object.assign(bar, { max: job.total, value: job.done });
    if (job) step.textContent = job.step || step.dataset[job.state];
  }
  // `after` tells the page that a job has just ended, so that it does not start the next at once.
  const url = new URL(location);
  url.searchParams.set("after", "");
  location.replace(url);
}

/** Swaps in the parts marked data-live from a new copy of the page, unless they are in use. */
async function keepCurrent() {
  const page = document.hidden ? null : await ask(location.pathname);
  const fresh = new DOMParser().parseFromString(page ?? "", "text/html");
  for (const part of fresh.querySelectorAll("[data-live]")) {
    const old = document.querySelector(`[data-live="${part.dataset.live}"]`);
    const differs = old && (old.textContent !== part.textContent || old.querySelector("progress"));
    if (differs && !old.contains(document.activeElement)) old.replaceWith(part);
  }
  setTimeout(keepCurrent, LIVE);
}

// The browser's own error page would take the place of the form. Being offline is only a reason
// to ask first, as the server may be on this machine.
let asking = false;
let reached = false;
async function sendIfReached(form, submitter) {
  if (asking) return;
  asking = true;
  unsent.remove();
  const health = new URL("../../healthz", import.meta.url);
  const response = await fetch(health, { signal: AbortSignal.timeout(TIMEOUT) }).catch(() => null);
  asking = false;
  if (response?.ok) {
    reached = true;
    form.requestSubmit(submitter);
    reached = false;
  } else {
    (submitter?.closest("p, .row") ?? submitter ?? form).after(unsent);
    unsent.scrollIntoView({ block: "nearest" });
  }
}

addEventListener("submit", (event) => {
  const { target, submitter } = event;
  if (event.defaultPrevented) return;
  if (!reached && (!navigator.onLine || stale.isConnected || performance.now() > LONG_OPEN)) {
    event.preventDefault();
    return sendIfReached(target, submitter);
  }
  // A form with files can take long to send, and must not be sent twice.
  if (target.enctype !== "multipart/form-data" || !submitter) return;
  const { textContent } = submitter;
  Object.assign(submitter, { disabled: true, textContent: "Sending…" });
  // Whoever comes back from an error page finds the form as they left it.
  addEventListener("pageshow", () => Object.assign(submitter, { disabled: false, textContent }), {
    once: true,
  });
});

// The server knows a repeated form by its page's token. On Back, a browser may fetch the page anew
// and fill the fields in again, so the earlier token is put back too, unless a sign-in has ended it.
const tokenFields = document.getElementsByName("csrfmiddlewaretoken");
const cookie = document.cookie.match(/(?:^|; )csrftoken=([^;]*)/)?.[1];
const cameBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
if (cameBack && history.state?.token && history.state.cookie === cookie) {
  for (const field of tokenFields) field.value = history.state.token;
}

const url = new URL(location);
url.searchParams.delete("after");
history.replaceState({ token: tokenFields[0]?.value, cookie }, "", url);

enableCopyButtons();
document.querySelectorAll("[data-job]").forEach(watch);
if (document.querySelector("[data-live]")) setTimeout(keepCurrent, LIVE);

// On a phone the tabs scroll, and the current one may be out of sight.
const tab = document.querySelector(".tabs [aria-current]");
if (tab) tab.parentElement.scrollLeft = tab.offsetLeft - innerWidth / 2;
