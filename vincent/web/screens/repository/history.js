/** The commit graph. */

import { parameter } from "../../core/address.js";
import { isNarrow } from "../../core/commands.js";
import { h } from "../../core/dom.js";
import { visible } from "../../core/format.js";
import { badge, olderButton, time } from "../../parts/controls.js";
import { LongList } from "../../parts/long_list.js";
import { empty, loaded } from "../../parts/notices.js";
import { reporting } from "../../parts/toast.js";
import { drawings } from "./lanes.js";

/** @typedef {{ key: string, commit?: Api.CommitRow, drawing?: import("./lanes.js").Drawing }} Row */

const PAGE = 200;
const HEIGHT = 52;
const TONES = ["info", "good", "merged", "warn", "bad", "muted"];

/** @type {import("./index.js").OpenTab} */
export function history(scope, checkout) {
  const [rev, path] = [parameter("rev"), parameter("path")];
  /** @type {LongList<Row>} */
  const list = new LongList({ name: "Commits", estimate: () => HEIGHT, draw });
  /** @type {Api.GraphReply | undefined} */
  let shown;
  let width = 1;
  const take = (/** @type {Api.GraphReply} */ page) => page.tips.join() !== shown?.tips.join() && show(page);
  const first = checkout.live(scope, () => checkout.get("graph", { tips: rev, path, limit: PAGE }), take);

  /** @param {Api.GraphReply} graph */
  function show(graph) {
    shown = graph;
    const drawn = drawings(graph.commits);
    width = drawn.reduce((most, it) => Math.max(most, it.column + 1, ...it.leaving.map((at) => at + 1)), 1);
    const rows = graph.commits.map((commit, at) => ({ key: commit.sha, commit, drawing: drawn[at] }));
    list.setRows(graph.has_more ? [...rows, { key: "more" }] : rows);
  }

  async function readMore() {
    const before = shown;
    const page = await checkout.get("graph", {
      tips: before?.tips.join(),
      path,
      limit: PAGE,
      skip: before?.commits.length,
    });
    if (before && before === shown) show({ ...page, commits: [...before.commits, ...page.commits] });
  }

  /** @param {Row} row */
  function draw({ commit, drawing }) {
    if (!(commit && drawing)) return olderButton("Show older commits", () => reporting(readMore));
    return h(
      "div.commit-row.bar.entry",
      picture(drawing, Math.min(width, isNarrow() ? 5 : 16)),
      commitSummary(checkout, commit),
    );
  }

  const about =
    (rev || path) &&
    h(
      "div.toolbar",
      "History of ",
      h("code.cut", visible(path || rev)),
      h("a", { href: checkout.link("history") }, "Show all"),
    );
  const none = () => empty("commit", "No commits", "This history is empty.");
  return { view: () => [about, loaded(first, () => (list.rows.length ? list.view() : none()))] };
}

/**
 * @param {import("./checkout.js").Checkout} checkout
 * @param {Api.CommitRow} commit
 */
export function commitSummary(checkout, { sha, short, subject, refs, author, date }) {
  return h(
    "div.grow.task-main",
    h("a.cut", { href: checkout.link("commit", { rev: sha }) }, subject || "(no subject)"),
    h(
      "div.meta",
      h("code", short),
      h("span.cut", author),
      time(date),
      refs.length > 0 && h("span.refs.cut", refBadges(refs)),
    ),
  );
}

/** @param {Api.RefMark[]} refs */
export function refBadges(refs) {
  return refs
    .slice(0, 4)
    .map((it) => badge(visible(it.name), it.head ? "info" : "", it.kind === "tag" ? "tag" : "branch"));
}

/**
 * @param {import("./lanes.js").Drawing} drawing
 * @param {number} columns
 */
function picture({ column, passing, arriving, leaving }, columns) {
  const x = (/** @type {number} */ at) => 8 + 14 * at;
  const middle = HEIGHT / 2;
  /** @type {(at: number, d: string) => Child} */
  const line = (at, d) => Math.min(at, column) < columns && h("path", { d, class: TONES[at % TONES.length] });
  return h(
    "svg.lanes",
    { width: x(columns) - 6, height: HEIGHT, "aria-hidden": true },
    passing.filter((at) => at < columns).map((at) => line(at, `M${x(at)} 0v${HEIGHT}`)),
    arriving.slice(0, 16).map((at) => line(at, `M${x(at)} 0Q${x(at)} ${middle} ${x(column)} ${middle}`)),
    leaving.map((at) => line(at, `M${x(column)} ${middle}Q${x(at)} ${middle} ${x(at)} ${HEIGHT}`)),
    h("circle", { cx: x(column), cy: middle, r: 4, class: TONES[column % TONES.length] }),
  );
}
