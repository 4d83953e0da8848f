// What a task starts from: a model's suggestion, or the coder's own codes under an earlier codebook.

import { copy, fill, parts } from "../dom.js";
import { named } from "./reading.js";

/**
 * Calls `toggle(key)` to keep or remove a code, and `mark(key)` for one that comes without its words.
 * Returns a function that shows which codes are given.
 */
export function showOffers(ui, { suggestion, earlier, text }, codes, toggle, mark) {
  const start = suggestion ?? earlier;
  const kind = suggestion ? "suggestion" : "earlier";
  const about = (name, key) => (Object.hasOwn(start[name] ?? {}, key) ? start[name][key] : "");

  function build(key) {
    const element = copy(ui.offer);
    const own = parts(element);
    const [name, likelihood] = [named(codes.get(key)), about("probabilities", key)];
    const bare = text !== undefined && !start.spans?.some(({ label }) => label === key);
    own.choice.append(name);
    if (bare) own.choice.replaceWith(name);
    Object.assign(own.mark, { hidden: !bare, ariaLabel: `${own.mark.textContent}: ${name.textContent}` });
    own.reason.textContent = about("reasons", key);
    own.similar.textContent = about("similar", key);
    if (likelihood !== "") own.likelihood.textContent = fill(own.likelihood.dataset.name, { percent: `${Math.round(likelihood * 100)}%` });
    own.input.addEventListener("click", () => toggle(key));
    own.mark.addEventListener("click", () => mark(key));
    return { key, element, ...own };
  }

  const offers = start?.codes.map(build) ?? [];
  ui.offered.hidden = !start;
  ui.offered.classList.toggle("earlier", !suggestion);
  ui.by.textContent = ui.by.dataset[kind];
  ui.advice.textContent = ui.advice.dataset[suggestion && !offers.length ? "nothing" : kind];
  ui.offers.replaceChildren(...offers.map(({ element }) => element));
  return (given) => offers.forEach(({ key, input }) => (input.checked = given.includes(key)));
}
