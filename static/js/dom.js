// Small conveniences over the DOM. Users' text only ever goes in through textContent.

/** The descendants of `root` that have a data-part attribute, by its value. A widget's are its own. */
export function parts(root) {
  const found = root.querySelectorAll("[data-part]:not(:scope [data-part=widget] *)");
  return Object.fromEntries([...found].map((part) => [part.dataset.part, part]));
}

/** A copy of the one element in a template. */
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

/** A key's name in lower case: by its place on keyboards of other scripts, and mirrored from right to left. */
export function keyOf({ key, code, shiftKey }) {
  const place = /^(?:Key|Digit)(.)$/.exec(code)?.[1];
  const name = (
    place && (/[^ -~]/.test(key) || (/\d/.test(place) && !shiftKey)) ? place : key
  ).toLowerCase();
  return (
    (document.dir === "rtl" && { arrowleft: "arrowright", arrowright: "arrowleft" }[name]) || name
  );
}

/** Whether its point or comma could mark either thousands or decimals, as in 1.200. */
export const isAmbiguous = (text) => /^[+-]?[1-9]\d{0,2}[.,]\d{3}$/.test(text);

/** In Latin, Arabic or Devanagari digits. Anything else stays text, and the server says what is wrong or asks what is meant. */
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

/** A value to put back in a box. The number 1.234 gains a zero, so that it is not asked about again. */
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
