// The toolbar of the `pyramid` and `marking` widgets. A key presses the button that names it in
// aria-keyshortcuts.

import { keyOf } from "../keyboard.js";

/**
 * `actions` are keyed by their buttons' data-part, and `escape` handles the Escape key. Returns the
 * widget's `key` function.
 */
export function mountToolbar(root, ui, actions, picker) {
  for (const [name, action] of Object.entries(actions))
    ui[name]?.addEventListener("click", () => action());

  // A stray Enter must not submit half an hour's work, so submitting takes Ctrl+Enter.
  document.addEventListener("keydown", (event) => {
    const { target } = event;
    if (
      event.key !== "Enter" ||
      event.ctrlKey ||
      event.metaKey ||
      event.defaultPrevented ||
      event.isComposing ||
      event.keyCode === 229
    )
      return;
    if (target.matches("button, summary") || !(root.contains(target) || target === document.body))
      return;
    event.preventDefault();
    if (target.matches("input")) target.click();
    else picker.search();
  });

  return (event) => {
    const key = keyOf(event);
    if (event.altKey) return false;
    if (event.ctrlKey || event.metaKey)
      return key === "z" && (ui[event.shiftKey ? "redo" : "undo"].click(), true);
    const button = [...root.querySelectorAll("[aria-keyshortcuts]")].find((each) =>
      each.ariaKeyShortcuts.toLowerCase().split(" ").includes(key),
    );
    if (button) (event.repeat && !["u", "y"].includes(key)) || button.click();
    else if (key === "escape") actions.escape();
    else if (key === "f" || key === "/") picker.search();
    else if (/^[1-9]$/.test(key)) picker.search(key);
    else return false;
    return true;
  };
}
