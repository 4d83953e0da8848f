// A game of word grouping: the clustering board, with nothing to discard.

import { fill, keyOf } from "../dom.js";
import { mount as mountBoard } from "./cluster.js";

export function mount(root, changed) {
  const board = mountBoard(root, changed);
  const { goal } = root.querySelector("[data-goal]").dataset;

  return {
    show({ words, group_count: n, group_size: size }, value) {
      const answers = words.map((text) => ({ text, count: 1 }));
      const clusters = value?.groups.map(({ name, words }) => ({ name, answers: words }));
      board.show({ context: "", question: fill(goal, { n, size }), answers, groups: [] }, { clusters });
    },
    value: () => ({ groups: board.value().clusters.map(({ name, answers }) => ({ name, words: answers })) }),
    settle: board.settle,
    focus: board.focus,
    long: board.long,
    key: (event) => !["d", "delete"].includes(keyOf(event)) && board.key(event),
  };
}
