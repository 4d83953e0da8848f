// The codes that a task starts with: a model's suggestion, or the coder's own codes from an earlier
// version of the codebook.

import { copy, fill, parts } from "../dom.js";
import { named } from "./definitions.js";

/**
 * Shows the suggested codes. It calls `toggle(key)` to keep or remove a code, and `mark(key)` for
 * one that has no span yet or replaces a code that was split. It calls `changed()` when the coder
 * says that no replacement applies.
 *
 * In the result, `draw(given)` shows which codes are applied, and `undecided(given)` returns the
 * first split code that has no answer yet.
 */
export function showSuggestions(
  ui,
  { suggestion, earlier, gone = [], text },
  codes,
  { toggle, mark, changed },
) {
  const start = suggestion ?? earlier;
  const kind = suggestion ? "suggestion" : "earlier";
  const about = (name, key) => (Object.hasOwn(start[name] ?? {}, key) ? start[name][key] : "");

  function build(key, choose = toggle) {
    const element = copy(ui.offer);
    const own = parts(element);
    const [name, likelihood] = [named(codes.get(key)), about("probabilities", key)];
    const bare = text !== undefined && !start.spans?.some(({ label }) => label === key);
    own.choice.append(name);
    if (bare) own.choice.replaceWith(name);
    Object.assign(own.mark, {
      hidden: !bare,
      ariaLabel: `${own.mark.textContent}: ${name.textContent}`,
    });
    own.reason.textContent = about("reasons", key);
    own.similar.textContent = about("similar", key);
    if (likelihood !== "")
      own.likelihood.textContent = fill(own.likelihood.dataset.name, {
        percent: `${Math.round(likelihood * 100)}%`,
      });
    own.input.addEventListener("click", () => choose(key));
    own.mark.addEventListener("click", () => mark(key));
    return { key, element, ...own };
  }

  function buildGone({ name, into }) {
    const element = copy(ui.goneCode);
    const own = parts(element);
    const choices = into.map((key) => build(key, text === undefined ? mark : toggle));
    for (const { key, reason } of choices) reason.textContent = codes.get(key).definition;
    own.fate.textContent = fill(own.fate.dataset[into.length ? "split" : "retired"], {
      text: name,
    });
    own.parts.append(...choices.map((choice) => choice.element));
    own.neitherEntry.hidden = !into.length;
    own.neither.addEventListener("click", () => {
      for (const { key, input } of choices) if (input.checked) toggle(key);
      changed();
    });
    return { element, name, into, choices, neither: own.neither };
  }

  const offers = start?.codes.map((key) => build(key)) ?? [];
  const splits = gone.map(buildGone);
  const answered = ({ into }, given) => into.some((key) => given.includes(key));
  ui.offered.hidden = !start;
  ui.offered.classList.toggle("earlier", !suggestion);
  ui.by.textContent = ui.by.dataset[kind];
  ui.advice.textContent = ui.advice.dataset[suggestion && !offers.length ? "nothing" : kind];
  ui.offers.replaceChildren(...offers.map(({ element }) => element));
  ui.gone.replaceChildren(...splits.map(({ element }) => element));
  ui.gone.hidden = !splits.length;
  return {
    draw(given) {
      for (const { key, input } of [...offers, ...splits.flatMap(({ choices }) => choices)])
        input.checked = given.includes(key);
      for (const split of splits) if (answered(split, given)) split.neither.checked = false;
    },
    undecided: (given) =>
      splits.find(
        (split) => split.into.length && !split.neither.checked && !answered(split, given),
      ),
    /** Ticks "None of these" for every split, as a submitted answer has already decided them. */
    settle: () => splits.forEach(({ neither }) => (neither.checked = true)),
  };
}
