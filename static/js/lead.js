// The lead's pages: copy buttons, figures that stay current, and bars that follow a job to its end.

import { enableCopyButtons, parts } from "./dom.js";

const POLL = 700;
const LIVE = 4000;

async function watch(card) {
  const { bar, step } = parts(card);
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL));
    const job = await fetch(card.dataset.job).then((response) => response.json()).catch(() => null);
    if (job?.state === "done" || job?.state === "failed") break;
    if (job?.total) Object.assign(bar, { max: job.total, value: job.done });
    if (job?.state === "running") step.textContent = job.step || step.dataset.running;
  }
  // `after` tells the page that a job has just ended, so that it does not start the next at once.
  const url = new URL(location);
  url.searchParams.set("after", "");
  location.replace(url);
}

/** Swaps in the parts marked data-live from a new copy of the page, unless they are in use. */
async function keepCurrent() {
  const response = document.hidden ? null : await fetch(location.pathname).catch(() => null);
  const fresh = new DOMParser().parseFromString(response?.ok ? await response.text() : "", "text/html");
  for (const part of fresh.querySelectorAll("[data-live]")) {
    const old = document.querySelector(`[data-live="${part.dataset.live}"]`);
    const differs = old && (old.textContent !== part.textContent || old.querySelector("progress"));
    if (differs && !old.contains(document.activeElement)) old.replaceWith(part);
  }
  setTimeout(keepCurrent, LIVE);
}

// A form with files can take long to send, and must not be sent twice.
addEventListener("submit", ({ target, submitter }) => {
  if (target.enctype !== "multipart/form-data" || !submitter) return;
  Object.assign(submitter, { disabled: true, textContent: "Sending…" });
  addEventListener("pageshow", () => location.reload());
});

const url = new URL(location);
url.searchParams.delete("after");
history.replaceState(null, "", url);

enableCopyButtons();
document.querySelectorAll("[data-job]").forEach(watch);
if (document.querySelector("[data-live]")) setTimeout(keepCurrent, LIVE);

// On a phone the tabs scroll, and the current one may be out of sight.
const tab = document.querySelector(".tabs [aria-current]");
if (tab) tab.parentElement.scrollLeft = tab.offsetLeft - innerWidth / 2;
