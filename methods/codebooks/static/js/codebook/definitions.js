// Draws the codebook for a coder: names, definitions, guidelines and worked examples.

import { copy, make, parts } from "../dom.js";

const TEXTS = ["definition", "use_when", "not_when"];

export const written = (tag, text, className = "") => make(tag, { dir: "auto", className }, text);
export const isDefined = (code) => TEXTS.some((name) => code[name]) || code.examples.length > 0;

export function tinted(element, code) {
  element.style.setProperty("--tint", code.colour);
  return element;
}

/** Returns an element with a code's colour and name. */
export const named = (code, name = code.name) =>
  tinted(make("span", { className: "named" }, written("span", name)), code);

export function definition(ui, code) {
  const element = copy(ui.definition);
  const own = parts(element);
  for (const name of TEXTS) own[name].textContent = code[name];
  own.examples.append(...code.examples.map((text) => written("blockquote", text)));
  own.lacking.hidden = isDefined(code);
  return element;
}

export function showGuidance(ui, { guidelines, worked }, codes) {
  const example = ({ text, codes: keys, reason }) => {
    const names = keys.length
      ? keys.map((key) => named(codes.get(key)))
      : [ui.noneName.textContent];
    return make(
      "li",
      { className: "stack tight" },
      written("blockquote", text),
      make("b", { className: "row" }, ...names),
      written("p", reason, "quiet"),
    );
  };
  ui.rules.replaceChildren(...guidelines.map((text) => make("li", {}, written("p", text))));
  ui.cases.replaceChildren(...worked.map(example));
  ui.guidelines.hidden = guidelines.length === 0;
  ui.worked.hidden = worked.length === 0;
}
