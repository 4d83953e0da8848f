// The lead's pages: copy buttons, and progress bars that reload the page when their job ends.

import { enableCopyButtons, parts } from "./dom.js";

const POLL = 700;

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

const url = new URL(location);
url.searchParams.delete("after");
history.replaceState(null, "", url);

enableCopyButtons();
document.querySelectorAll("[data-job]").forEach(watch);
