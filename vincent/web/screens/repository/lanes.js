/** Gives each commit of a history a column, and the lines that join it to its neighbours. */

/**
 * @typedef {object} Drawing
 * @property {number} column
 * @property {number[]} passing the columns whose lines go straight through the row
 * @property {number[]} arriving those that end at the commit, from its children
 * @property {number[]} leaving those that begin at it, to its parents
 */

/**
 * @param {{ sha: string, parents: string[] }[]} commits children first
 * @returns {Drawing[]}
 */
export function drawings(commits) {
  /** @type {string[]} The commit that each column's line leads to, or "" if the column is free. */
  const awaited = [];
  const free = () => (awaited.includes("") ? awaited.indexOf("") : awaited.length);
  /** @type {(isWanted: (sha: string) => unknown) => number[]} */
  const columns = (isWanted) => awaited.flatMap((sha, at) => (isWanted(sha) ? [at] : []));
  return commits.map(({ sha, parents }) => {
    const arriving = columns((it) => it === sha);
    const passing = columns((it) => it && it !== sha);
    const column = arriving[0] ?? free();
    for (const at of arriving) awaited[at] = "";
    const leaving = parents.map((parent, index) => {
      const at = index === 0 ? column : awaited.includes(parent) ? awaited.indexOf(parent) : free();
      awaited[at] = parent;
      return at;
    });
    return { column, passing, arriving, leaving };
  });
}
