// Asks for confirmation before a button throws work away. Such a button has a data-discards
// attribute, whose value names the warning to show.

import { movedOn } from "./doubletap.js";

/** `hasWork()` says whether the current task has unsent work. If not, the button acts at once. */
export function askBeforeDiscarding(dialog, hasWork) {
  const confirm = dialog.querySelector(".danger");
  let pressed, agreed;

  addEventListener(
    "click",
    (event) => {
      const button = event.target.closest("[data-discards]");
      if (!button || agreed || !hasWork()) return;
      event.stopPropagation();
      pressed = button;
      for (const warning of dialog.querySelectorAll("[data-warning]"))
        warning.hidden = warning.dataset.warning !== button.dataset.discards;
      confirm.textContent = button.textContent;
      dialog.showModal();
      movedOn();
    },
    true,
  );

  confirm.addEventListener("click", () => {
    dialog.close();
    agreed = true;
    pressed.click();
    agreed = false;
  });
}
