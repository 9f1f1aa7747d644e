/** Seeded checks of the page's pure parts, which run in the page. Each gives the cases that fail. */
async (cases) => {
  const paths = [
    "diff/patch",
    "diff/words",
    "parts/markdown",
    "parts/ansi",
    "parts/file_tree",
    "screens/repository/lanes",
  ];
  const parts = Object.assign({}, ...(await Promise.all(paths.map((it) => import(`./${it}.js`)))));
  const textOf = (view) => view.props.text ?? [...view.children.values()].map(textOf).join("");
  const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

  const checks = {
    /** With every gap opened, from either end, a patch's lines are the two files, rightly numbered. */
    patches({ patch, before, after }) {
      let pieces = parts.parse(patch);
      for (const count of [2, -1, Infinity]) {
        pieces = pieces.flatMap((it) => (it.sign === "gap" ? parts.opened(it, after, count) : it));
      }
      const side = (name) => pieces.filter((it) => it[name]).map((it) => [it[name], it.text]);
      const numbered = (lines) => lines.map((text, at) => [at + 1, text]);
      return same(side("old"), numbered(before)) && same(side("new"), numbered(after));
    },
    /** What is not marked as changed is in the other line too, in the same order. */
    words([text, other]) {
      const marks = parts.changedWords(text, other);
      const kept = [...text].filter((_, at) => !marks.some(([start, end]) => start <= at && at < end));
      return !marks.length || new RegExp(kept.filter((it) => /\w/.test(it)).join(".*")).test(other);
    },
    /** No letter is lost or doubled, whatever markup is around it. */
    markdown: (text) => textOf(parts.markdown(text)).replace(/[^A-Z]/g, "") === text.replace(/[^A-Z]/g, ""),
    colours(raw) {
      const { text, marks } = new parts.Colouring().line(raw);
      return !/\p{Cc}/u.test(text) && marks.every(([start, end]) => start < end && end <= text.length);
    },
    /** The names down to each file spell its path, and no folder is listed twice. */
    trees(files) {
      const rows = parts.treeRows(parts.inTreeOrder(files.map((path) => ({ path }))), () => true);
      const above = [];
      const spelled = rows.flatMap(({ name, depth, file }) => {
        above.splice(depth, Infinity, name);
        return file ? [above.join("/")] : [];
      });
      return same(spelled.sort(), files.toSorted()) && new Set(rows.map((it) => it.key)).size === rows.length;
    },
    /** Each line that leaves a commit goes straight down to its parent. */
    histories(commits) {
      const drawn = parts.drawings(commits);
      return commits.every(({ parents }, from) =>
        parents.every((parent, index) => {
          const [column, to] = [drawn[from].leaving[index], commits.findIndex((it) => it.sha === parent)];
          return (
            drawn[to].arriving.includes(column) && drawn.slice(from + 1, to).every((it) => it.passing.includes(column))
          );
        }),
      );
    },
  };
  return Object.entries(cases).flatMap(([name, all]) =>
    all
      .filter((it) => !checks[name](it))
      .slice(0, 2)
      .map((it) => [name, it]),
  );
};
