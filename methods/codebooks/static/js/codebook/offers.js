// What a task starts from: a model's suggestion, or the coder's own codes under an earlier codebook.

import { copy, fill, parts } from "../dom.js";
import { named } from "./reading.js";

/**
 * Calls `toggle(key)` to keep or remove a code, `mark(key)` for one that comes without its words or
 * is part of a split, and `changed()` when the coder says that no part of a split applies.
 * `draw(given)` shows which codes are given. `undecided(given)` is the first split with no answer.
 */
export function showOffers(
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
    /** An answer that was sent with none of a split's parts has decided against them. */
    settle: () => splits.forEach(({ neither }) => (neither.checked = true)),
  };
}
