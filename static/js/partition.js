// Answers sorted into numbered groups, with undo. Knows nothing of the page.

export const LOOSE = "loose";
export const DISCARDED = "discarded";

export class Partition {
  #past = [];
  #future = [];

  /** `texts` in the order to show them; `groups` as [{name, answers}]. The rest start loose. */
  constructor(texts, groups, discarded) {
    // `homes` maps each text to a group's number, LOOSE or DISCARDED; `names` a number to a name.
    this.homes = new Map(texts.map((text) => [text, LOOSE]));
    this.names = new Map(groups.map((group, n) => [n + 1, group.name ?? ""]));
    const settle = (members, home) =>
      members.forEach((x) => this.homes.has(x) && this.homes.set(x, home));
    groups.forEach((group, n) => settle(group.answers, n + 1));
    settle(discarded, DISCARDED);
  }

  members(home) {
    return [...this.homes.keys()].filter((text) => this.homes.get(text) === home);
  }

  /** The numbers in use. A group keeps its number, so that keys keep their meaning. */
  numbers() {
    return [...new Set(this.homes.values())].filter(Number.isInteger).sort((a, b) => a - b);
  }

  /** Moves texts to a home, or with no home to a new group. Returns the home. */
  move(texts, home) {
    this.#remember();
    const sources = this.numbers().filter((n) =>
      this.members(n).every((text) => texts.includes(text)),
    );
    const name = sources.map((n) => this.names.get(n)).find(Boolean);
    const to = this.#place(texts, home);
    // A group that moves whole takes its name along, unless the place has a name already.
    if (name && Number.isInteger(to) && !this.names.get(to)) this.names.set(to, name);
    return to;
  }

  /** Joins the groups that these texts are in, and any of the texts that are in none. */
  merge(texts) {
    const numbers = this.numbers().filter((n) => texts.some((text) => this.homes.get(text) === n));
    return this.move([...texts, ...numbers.flatMap((n) => this.members(n))], numbers[0]);
  }

  /** Gives each text a group of its own. */
  scatter(texts) {
    this.#remember();
    for (const text of texts) this.#place([text]);
  }

  /** Keystrokes after the first of a renaming are not steps of their own. */
  rename(number, name, continuing) {
    if (!continuing) this.#remember();
    this.names.set(number, name);
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  undo() {
    this.#travel(this.#past, this.#future);
  }

  redo() {
    this.#travel(this.#future, this.#past);
  }

  toJSON() {
    return {
      groups: this.numbers().map((n) => ({
        name: this.names.get(n) ?? "",
        answers: this.members(n),
      })),
      discarded: this.members(DISCARDED),
    };
  }

  #place(texts, home) {
    if (home === undefined) {
      home = Math.max(0, ...this.numbers()) + 1;
      this.names.delete(home);
    }
    for (const text of texts) this.homes.set(text, home);
    return home;
  }

  #state() {
    return { homes: new Map(this.homes), names: new Map(this.names) };
  }

  #remember() {
    this.#past.push(this.#state());
    this.#future = [];
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.#state());
    Object.assign(this, from.pop());
  }
}
