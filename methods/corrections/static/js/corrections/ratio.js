// Computes the share of letters that two words have in common, as Python's difflib does.

export function ratio(one, other) {
  const [a, b] = [[...one], [...other]];
  const places = new Map();
  b.forEach((letter, j) => places.get(letter)?.push(j) ?? places.set(letter, [j]));
  // This is difflib's "autojunk" rule: in a very long word, no match begins with a common letter.
  for (const [letter, own] of places)
    if (b.length >= 200 && own.length > Math.floor(b.length / 100) + 1) places.delete(letter);

  /** Counts the letters of the longest common block, plus those matched on either side of it. */
  function matched(aFrom, aTo, bFrom, bTo) {
    let [i, j, size, above] = [aFrom, bFrom, 0, {}];
    for (let x = aFrom; x < aTo; x++) {
      const row = {};
      for (const y of places.get(a[x]) ?? []) {
        if (y >= bFrom && y < bTo && (row[y] = (above[y - 1] ?? 0) + 1) > size)
          [i, j, size] = [x - row[y] + 1, y - row[y] + 1, row[y]];
      }
      above = row;
    }
    while (i > aFrom && j > bFrom && a[i - 1] === b[j - 1]) (i--, j--, size++);
    while (i + size < aTo && j + size < bTo && a[i + size] === b[j + size]) size++;
    return size && size + matched(aFrom, i, bFrom, j) + matched(i + size, aTo, j + size, bTo);
  }

  return (2 * matched(0, a.length, 0, b.length)) / (a.length + b.length);
}
