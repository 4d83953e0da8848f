// Handles a conflict on the page where an expert gives a final answer. If another expert has
// decided the item meanwhile, it shows their answer and asks before replacing it.

import { movedOn } from "./doubletap.js";

const dialog = document.getElementById("decided");
const { replacing } = document.getElementById("with-answer").elements;
let shownRuling;

addEventListener("refused", ({ detail: { decided } }) => {
  if (!decided) return;
  shownRuling = decided.id;
  // The server has rendered and escaped this HTML.
  dialog.querySelector("div").innerHTML = decided.html;
  dialog.showModal();
  movedOn();
});

dialog.querySelector("button").addEventListener("click", () => {
  dialog.close();
  replacing.value = shownRuling;
  document.querySelector("[data-part=submit]").click();
});
