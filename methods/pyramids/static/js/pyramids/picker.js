// The list of units, which can be searched and navigated with the keyboard.

import { copy, make, parts, toNumber } from "../dom.js";
import { fold } from "../text_similarity.js";

/** Calls `choose(id)` for a unit, and `leave()` when Escape is pressed in the search box. */
export function mountPicker(ui, { choose, leave }) {
  let entries = [];
  const opened = new Set();

  const buttons = () => [...ui.units.querySelectorAll(".unit")];

  function found() {
    const typed = ui.search.value.trim();
    const words = fold(typed).split(/\s+/);
    const numbered = entries.filter(({ id }) =>
      [typed, String(toNumber(typed))].includes(String(id)),
    );
    const fits = ({ label, examples }) =>
      words.every((word) => fold([label, ...examples].join(" ")).includes(word));
    return typed ? [...new Set([...numbered, ...entries.filter(fits)])] : entries;
  }

  function draw() {
    const focused = buttons().indexOf(document.activeElement);
    ui.units.replaceChildren(...found().map(drawEntry));
    buttons()[focused]?.focus();
    ui.nothing.hidden = !ui.search.value || ui.units.children.length > 0;
    ui.wordings.ariaPressed = String(
      entries.length > 0 && entries.every(({ id }) => opened.has(id)),
    );
  }

  function drawEntry({ id, label, examples, note, current }, place) {
    const entry = copy(ui.entry);
    const own = parts(entry);
    [own.number.textContent, own.label.textContent, own.note.textContent] = [id, label, note];
    Object.assign(own.unit, { tabIndex: place ? -1 : 0, ariaCurrent: String(current) });
    own.unit.addEventListener("click", () => choose(id));
    own.examples.append(...examples.map((textContent) => make("li", { textContent, dir: "auto" })));
    const open = (wanted) => {
      opened[wanted ? "add" : "delete"](id);
      [own.examples.hidden, own.more.ariaExpanded] = [!wanted, String(wanted)];
    };
    open(opened.has(id));
    own.more.hidden = examples.length === 0;
    own.more.addEventListener("click", () => open(!opened.has(id)));
    return entry;
  }

  ui.search.addEventListener("input", () => (draw(), (ui.units.scrollTop = 0)));
  ui.wordings.addEventListener("click", () => {
    if (ui.wordings.ariaPressed === "true") opened.clear();
    else for (const { id } of entries) opened.add(id);
    draw();
  });
  ui.picker.addEventListener("keydown", (event) => {
    if (event.isComposing || event.keyCode === 229 || event.ctrlKey || event.metaKey) return;
    const [all, searching] = [buttons(), event.target === ui.search];
    // In the search box Enter chooses the first unit, so the down arrow goes to the second.
    const at = Math.max(all.indexOf(event.target), 0);
    if (event.key === "ArrowDown") all[Math.min(at + 1, all.length - 1)]?.focus();
    else if (event.key === "ArrowUp") (all[at - 1] ?? ui.search).focus();
    else if (event.key === "Enter" && searching) event.repeat || all[0]?.click();
    else if (event.key === "Escape" && searching) ((ui.search.value = ""), draw(), leave());
    else return;
    event.preventDefault();
  });

  return {
    /** An entry is {id, label, examples, note, current}. With `score`, the likeliest come first. */
    draw(now, score) {
      entries = score
        ? now.map((entry) => ({ ...entry, score: score(entry) })).sort((a, b) => b.score - a.score)
        : now;
      draw();
      if (score) ui.units.scrollTop = 0;
    },
    search(typed = "") {
      ui.search.value = typed;
      draw();
      ui.search.focus();
    },
    clear: () => (ui.search.value = ""),
    reset: () => ((ui.search.value = ""), opened.clear()),
  };
}
