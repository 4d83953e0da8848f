// A state that is replaced and never altered, with undo.

export class History {
  past = [];
  future = [];
  #series;

  constructor(now) {
    this.now = now;
  }

  /** Steps in a row with the same `series`, such as a renaming's keystrokes, are undone as one. */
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
