// A game of word grouping: the sorting board, with nothing to discard.

import { fill } from "../dom.js";
import { keyOf } from "../keyboard.js";
import { mountBoard } from "../sorting_board.js";

export function mount(root, changed) {
  const board = mountBoard(root, changed);
  const { goal } = root.querySelector("[data-goal]").dataset;

  return {
    ...board,
    show({ words, group_count: n, group_size: size }, value) {
      const answers = words.map((text) => ({ text, count: 1 }));
      const groups = value?.groups.map(({ name, words }) => ({ name, answers: words }));
      board.show({ question: fill(goal, { n, size }), answers, groups });
    },
    value: () => ({
      groups: board.value().groups.map(({ name, answers }) => ({ name, words: answers })),
    }),
    key: (event) => !["d", "delete"].includes(keyOf(event)) && board.key(event),
  };
}
