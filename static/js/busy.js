// The page that says that a study is busy. It repeats the lead's request once the study is free.

const POLL = 1000;
const form = document.querySelector("form[data-status]");

// Only the browser still has a form's files, and reloading is what makes it send them again.
form.addEventListener("submit", (event) => {
  if (!("reloads" in form.dataset)) return;
  event.preventDefault();
  location.reload();
});

async function repeatWhenFree() {
  const status = await fetch(form.dataset.status)
    .then((response) => response.json())
    .catch(() => null);
  if (status?.busy === false) form.querySelector("button").click();
  else timer = setTimeout(repeatWhenFree, POLL);
}

// Somebody who comes back to this page through the history may have cancelled, so it sends nothing.
const cameBack = performance.getEntriesByType("navigation")[0]?.type === "back_forward";
let timer = cameBack ? null : setTimeout(repeatWhenFree, POLL);
addEventListener("pagehide", () => clearTimeout(timer));
