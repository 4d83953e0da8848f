// A state that is replaced and never altered, with undo.

export class History {
  past = [];
  future = [];

  constructor(now) {
    this.now = now;
  }

  /** A step that is `continuing` is undone with the one before it. */
  set(next, continuing = false) {
    if (JSON.stringify(next) === JSON.stringify(this.now)) return;
    if (!continuing) this.past.push(this.now);
    [this.now, this.future] = [next, []];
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
