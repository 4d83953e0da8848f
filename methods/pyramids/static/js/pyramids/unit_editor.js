// The panel for the content unit that is being edited. It shows the unit's name, its contributors,
// and similar passages from the other references.

import { copy, fill, parts } from "../dom.js";
import { letter, quote, referencesOf, within } from "./parts.js";

/** Calls `rename(label, series)`, `remove(parts)`, `visit(part)`, `take(part)` and `leave()`. */
export function mountUnitEditor(ui, { rename, remove, visit, take, leave }) {
  let renaming, drawn;

  function button(element, values, action) {
    if (element.ariaLabel) element.title = element.ariaLabel = fill(element.ariaLabel, values);
    element.addEventListener("click", action);
  }

  function drawContributor(texts, own) {
    const row = copy(ui.contributor);
    const { tick, source, quotes, drop } = parts(row);
    const name = letter(own[0].reference);
    Object.assign(tick, {
      value: own[0].reference,
      ariaLabel: fill(tick.ariaLabel, { letter: name }),
    });
    source.textContent = name;
    button(drop, { text: quote(texts, own) }, () => remove(own));
    for (const part of own) {
      const line = copy(ui.part);
      const { words, cut } = parts(line);
      words.textContent = quote(texts, [part]);
      button(cut, { text: words.textContent }, () => remove([part]));
      cut.hidden = own.length === 1;
      quotes.append(line);
    }
    return row;
  }

  function drawOffer(texts, part, place) {
    const row = copy(ui.offer);
    const { source, words, accept } = parts(row);
    [source.textContent, words.textContent] = [letter(part.reference), quote(texts, [part])];
    button(words, {}, () => visit(part));
    button(accept, { text: words.textContent }, () => take(part));
    if (place === 0) accept.ariaKeyShortcuts = "T";
    else accept.querySelector("kbd").remove();
    return row;
  }

  ui.name.addEventListener("input", () => rename(ui.name.value, renaming));
  ui.name.addEventListener("focus", () => (renaming = Symbol()));
  // If the name was emptied, it goes back to the unit's own words, which the placeholder holds.
  ui.name.addEventListener("blur", () => (ui.name.value = ui.name.placeholder));
  ui.name.addEventListener("keydown", (event) => {
    if (
      event.isComposing ||
      event.keyCode === 229 ||
      event.ctrlKey ||
      event.metaKey ||
      !["Enter", "Escape"].includes(event.key)
    )
      return;
    event.preventDefault();
    leave();
  });

  return {
    draw(texts, unit, offers) {
      ui.hand.hidden = !unit;
      if (!unit) return;
      ui.held.textContent = unit.number;
      ui.name.placeholder = unit.label;
      if (document.activeElement !== ui.name) ui.name.value = unit.label;
      ui.offered.hidden = offers.length === 0;
      ui.offers.replaceChildren(...offers.map((part, place) => drawOffer(texts, part, place)));
      // An unchanged unit is not redrawn, so that its ticked contributors stay ticked.
      if (drawn === unit) return;
      drawn = unit;
      ui.contributors.replaceChildren(
        ...referencesOf(unit.parts).map((reference) =>
          drawContributor(texts, within(unit.parts, reference)),
        ),
      );
    },
    ticked: () =>
      [...ui.contributors.querySelectorAll(":checked")].map(({ value }) => Number(value)),
  };
}
