// Helpers for the DOM and for typed numbers. Users' text is inserted as text, never as HTML.

/**
 * Returns the descendants of `root` that have a data-part attribute, keyed by its value. Those
 * inside a widget are left out, so that its names cannot clash with the page's.
 */
export function parts(root) {
  const found = root.querySelectorAll("[data-part]:not(:scope [data-part=widget] *)");
  return Object.fromEntries([...found].map((part) => [part.dataset.part, part]));
}

/** Returns a copy of the one element in a <template>. */
export function copy(template) {
  return template.content.firstElementChild.cloneNode(true);
}

export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** Puts values into a sentence from the page, such as "{n} answered". */
export function fill(sentence, values) {
  return sentence.replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

/** Says whether a number's point or comma could mark either thousands or decimals, as in 1.200. */
export const isAmbiguous = (text) => /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/.test(text);

/**
 * Parses a number in Latin, Arabic or Devanagari digits. Anything else is returned as text, so that
 * the server can say what is wrong with it or ask what is meant.
 */
export function toNumber(typed) {
  const digit = (x, hindi) => (x.charCodeAt(0) - (hindi ? 6 : 0)) % 16;
  const latin = typed
    .normalize("NFKC")
    .trim()
    .replace("−", "-")
    .replace(/[٠-٩۰-۹]|([०-९])/g, digit);
  if (isAmbiguous(latin)) return latin;
  const plain = latin.replace(/[,٫]/, ".");
  return /^[+-]?(\d+\.?\d*|\.\d+)$/.test(plain) ? Number(plain) : plain ? typed : undefined;
}

/**
 * Returns the text to put back in a box for a value. A number such as 1.234 gains a final zero, so
 * that it is not taken for an ambiguous one.
 */
export const toTyped = (value) =>
  typeof value === "number" && isAmbiguous(value) ? `${value}0` : (value ?? "");

/** Makes each button with data-copy put the text of the element with that id on the clipboard. */
export function enableCopyButtons() {
  for (const button of document.querySelectorAll("[data-copy]")) {
    const label = button.textContent;
    button.addEventListener("click", async () => {
      const source = document.getElementById(button.dataset.copy);
      if (source.select) source.select();
      else getSelection().selectAllChildren(source);
      try {
        await navigator.clipboard.writeText(source.value ?? source.textContent);
      } catch {
        // Plain HTTP has no clipboard API. If this fails too, the text at least stays selected.
        if (!document.execCommand("copy")) return;
      }
      button.textContent = button.dataset.copied;
      setTimeout(() => (button.textContent = label), 1500);
    });
  }
}
