// Finds codes by their names, then by their ancestors' names, then by their definitions.

import { fold } from "../text_similarity.js";

/**
 * Returns a function that gives the codes matching a query, best first. In `codes`, a parent must
 * come before its children.
 */
export function searchIn(codes) {
  const paths = new Map();
  const entries = codes.map((code) => {
    const label = fold(code.label);
    const path = `${paths.get(code.parent) ?? ""} ${label}`;
    paths.set(code.key, path);
    return {
      code,
      label,
      path,
      all: fold([path, code.definition, code.use_when, ...code.examples].join(" ")),
    };
  });

  return (query) => {
    const words = fold(query).trim().split(/\s+/);
    const phrase = words.join(" ");
    const within = (text) => words.every((word) => text.includes(word));
    const rank = ({ label, path }) =>
      [
        label === phrase,
        label.startsWith(phrase),
        label.includes(` ${phrase}`),
        within(label),
        within(path),
        true,
      ].indexOf(true);
    return entries
      .filter(({ all }) => within(all))
      .sort((a, b) => rank(a) - rank(b))
      .map(({ code }) => code);
  };
}
