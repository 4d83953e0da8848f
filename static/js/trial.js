// Inside the builder's frame: shows the task again whenever the builder sends other settings.

import { tryDraft } from "./runner.js";

addEventListener("message", (event) => {
  if (event.origin === location.origin && event.source === parent) tryDraft(event.data);
});
parent.postMessage("ready", location.origin);
