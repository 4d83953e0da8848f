// Undo and redo for an immutable state.

export class History {
  past = [];
  future = [];
  #series;

  constructor(now) {
    this.now = now;
  }

  /**
   * Consecutive steps with the same `series`, such as a renaming's keystrokes, are undone as one.
   */
  set(next, series) {
    if (JSON.stringify(next) === JSON.stringify(this.now)) return;
    if (!series || series !== this.#series) this.past.push(this.now);
    [this.now, this.future, this.#series] = [next, [], series];
  }

  undo() {
    this.future.push(this.now);
    this.now = this.past.pop();
  }

  redo() {
    this.past.push(this.now);
    this.now = this.future.pop();
  }
}
