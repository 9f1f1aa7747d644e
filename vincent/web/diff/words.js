/** Finds the words in which a line differs from the one that it replaces. */

const WORD = /[\p{L}\p{N}_]+|\s+|./gsu;
const MOST_COMPARED = 150; // Words of each line, since the comparison takes their product.
const LONGEST_LINE = 2000;

/**
 * The stretches of `text` that `other` lacks. There are none if the two have little in common.
 * @param {string} text
 * @param {string} other
 * @returns {Mark[]}
 */
export function changedWords(text, other) {
  if (Math.max(text.length, other.length) > LONGEST_LINE) return [];
  /** @type {string[][]} */
  const [ours, theirs] = [text, other].map((it) => it.match(WORD) ?? []);
  if (Math.max(ours.length, theirs.length) > MOST_COMPARED) return [];
  // common[i][j] is the length of the longest text that ours from i and theirs from j have in common.
  const common = Array.from({ length: ours.length + 1 }, () => new Uint16Array(theirs.length + 1));
  for (let i = ours.length - 1; i >= 0; i--) {
    for (let j = theirs.length - 1; j >= 0; j--) {
      const together = ours[i] === theirs[j] ? common[i + 1][j + 1] + ours[i].length : 0;
      common[i][j] = Math.max(together, common[i + 1][j], common[i][j + 1]);
    }
  }
  const indent = Math.min(text.search(/\S|$/), other.search(/\S|$/));
  if (common[0][0] - indent < 0.4 * (Math.max(text.length, other.length) - indent)) return [];
  /** @type {Mark[]} */
  const marks = [];
  let [j, at] = [0, 0];
  ours.forEach((word, i) => {
    while (j < theirs.length && word !== theirs[j] && common[i][j] === common[i][j + 1]) j++;
    const last = marks.at(-1);
    if (word === theirs[j]) j++;
    else if (last && !text.slice(last[1], at).trim()) last[1] = at + word.length;
    else marks.push([at, at + word.length, "changed"]);
    at += word.length;
  });
  return marks;
}
