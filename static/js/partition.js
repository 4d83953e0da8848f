// The sorting board's state: answers in numbered groups, with undo. It does not touch the DOM.

export const LOOSE = "loose";
export const DISCARDED = "discarded";

export class Partition {
  #past = [];
  #future = [];

  /**
   * `texts` are in display order, and `groups` are [{name, answers}]. A text that is neither in a
   * group nor discarded starts loose.
   */
  constructor(texts, groups, discarded) {
    // A text's home is its group's number, LOOSE or DISCARDED. `names` maps a number to a name.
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

  /**
   * Returns the group numbers in use. Groups are never renumbered, since digit keys refer to them.
   */
  numbers() {
    return [...new Set(this.homes.values())].filter(Number.isInteger).sort((a, b) => a - b);
  }

  /** Moves texts to a home, or to a new group if none is given. Returns the home. */
  move(texts, home) {
    this.#remember();
    const sources = this.numbers().filter((n) =>
      this.members(n).every((text) => texts.includes(text)),
    );
    const name = sources.map((n) => this.names.get(n)).find(Boolean);
    const to = this.#place(texts, home);
    // A group that is moved whole takes its name along, unless the target has a name already.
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

  /**
   * With `continuing`, the change joins the last undo step, so that a renaming is undone at once.
   */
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
