// Runs in the builder's preview frame, and shows the task again whenever the settings change.

import { tryDraft } from "./runner.js";

addEventListener("message", (event) => {
  if (event.origin === location.origin && event.source === parent) tryDraft(event.data);
});
parent.postMessage("ready", location.origin);
