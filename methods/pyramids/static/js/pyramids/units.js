// The state of a pyramid that is being built, with undo. It does not touch the DOM.
//
// A unit is {number, label, parts}. Its parts in one reference are that reference's contributor.

import { History } from "./history.js";
import { joined, list, quote, readParts, referencesOf, within, writeParts } from "./parts.js";

const MAX_LABEL = 500;

export class Units extends History {
  /** Starts from the valid units in `answer`, and drops the rest. */
  constructor(texts, answer) {
    super([]);
    this.texts = texts;
    for (const sent of list(answer?.units)) {
      const parts = list(sent?.contributors).flatMap((each) =>
        readParts(texts, each?.reference, each?.parts),
      );
      if (parts.length)
        this.now.push(this.#make(parts, typeof sent.label === "string" ? sent.label : ""));
    }
  }

  get(number) {
    return this.now.find((unit) => unit.number === number);
  }

  /** Returns the text of each of a unit's contributors. */
  examples({ parts }) {
    return referencesOf(parts).map((reference) => quote(this.texts, within(parts, reference)));
  }

  /** Returns the new unit's number, as do `merge` and `split`. */
  create(parts) {
    this.set([...this.now, this.#make(parts)]);
    return this.now.at(-1).number;
  }

  add(unit, parts) {
    this.set(this.#with(unit, [...unit.parts, ...parts]));
  }

  /** Removes parts from a unit. A unit with no parts left is deleted. */
  remove(unit, parts) {
    this.set(
      this.#with(
        unit,
        unit.parts.filter((part) => !parts.includes(part)),
      ),
    );
  }

  rename(unit, label, series) {
    this.set(
      this.now.map((each) => (each === unit ? this.#make(unit.parts, label, unit.number) : each)),
      series,
    );
  }

  /** Merges two units. A name that somebody wrote is preferred to one that is only a quote. */
  merge(one, other) {
    const [kept, gone] =
      this.#namesake(one) !== undefined && this.#namesake(other) === undefined
        ? [other, one]
        : [one, other];
    this.set(this.#with(kept, [...kept.parts, ...gone.parts]).filter((unit) => unit !== gone));
    return kept.number;
  }

  split(unit, references) {
    const leaving = unit.parts.filter((part) => references.includes(part.reference));
    this.set([
      ...this.#with(
        unit,
        unit.parts.filter((part) => !leaving.includes(part)),
      ),
      this.#make(leaving),
    ]);
    return this.now.at(-1).number;
  }

  toAnswer() {
    const contributors = (parts) =>
      referencesOf(parts).map((reference) => ({
        reference,
        parts: writeParts(this.texts, within(parts, reference)),
      }));
    return {
      units: this.now.map(({ label, parts }) => ({ label, contributors: contributors(parts) })),
    };
  }

  #make(given, label = "", number = (this.now.at(-1)?.number ?? 0) + 1) {
    const parts = joined(this.texts, given);
    return { number, label: label.trim() ? label : this.#name(parts, parts[0].reference), parts };
  }

  #name(parts, reference) {
    return [...quote(this.texts, within(parts, reference)).replace(/\s+/g, " ")]
      .slice(0, MAX_LABEL)
      .join("");
  }

  /** Returns the reference whose words are the unit's name, or undefined if it has been renamed. */
  #namesake({ label, parts }) {
    return referencesOf(parts).find((reference) => this.#name(parts, reference) === label);
  }

  /**
   * Returns the units with these parts given to one of them. If that unit's name is a quote, it is
   * updated to match.
   */
  #with(unit, parts) {
    const namesake = this.#namesake(unit);
    const label =
      namesake === undefined ? unit.label : this.#name(joined(this.texts, parts), namesake);
    return this.now.flatMap((each) =>
      each !== unit ? [each] : parts.length ? [this.#make(parts, label, unit.number)] : [],
    );
  }
}
