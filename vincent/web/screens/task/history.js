/** A task's checkpoints, and its journal. */

import { link } from "../../core/address.js";
import { get, jsonLines, open } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { label, moment } from "../../core/format.js";
import { button, time } from "../../parts/controls.js";
import { icon } from "../../parts/icons.js";
import { LongList } from "../../parts/long_list.js";
import { empty, loaded } from "../../parts/notices.js";
import { runName } from "../../tasks/status.js";
import { undoTo } from "../../tasks/undo.js";

const BOOKKEEPING = ["ts", "type", "event_id", "session_id", "execution_id", "key"];
const LONGEST_VALUE = 200;

/** @type {OpenTaskTab} */
export function checkpoints(scope, page) {
  /** @param {Api.CheckpointReply} it */
  function draw({ sha, reason, run_id, created_at }) {
    const run = page.task.steps.find((it) => it.id === run_id);
    return h(
      "div.item",
      icon("commit", "muted"),
      h(
        "div.grow",
        h("b", label(reason)),
        h("div.meta", h("code", sha.slice(0, 12)), run && h("span.cut", runName(run)), time(created_at)),
      ),
      h(
        "a.button.small.quiet",
        { href: link("repository/files", { project: page.task.project_id, rev: sha }) },
        "Files",
      ),
      button("Undo to here", () => undoTo(page.task, sha), { kind: "small" }),
    );
  }
  const none = () => empty("commit", "No checkpoints", "They are taken around agents' attempts and checks.");
  const read = async () => (await get(`/tasks/${page.id}/checkpoints`)).reverse();
  return listTab(scope, page, "Checkpoints", read, draw, none);
}

/** @type {OpenTaskTab} */
export function journal(scope, page) {
  /** @param {Api.JournalRecord} record */
  function draw(record) {
    const said = Object.entries(record)
      .filter(([key, value]) => !BOOKKEEPING.includes(key) && value !== null)
      .map(([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value)])
      .filter(([, text]) => !["", "[]", "{}"].includes(text));
    return h(
      "div.item",
      h(
        "div.grow",
        h("div.row", h("b", record.type), h("small", moment(record.ts))),
        h(
          "div.journal",
          said.map(([key, text]) => [h("span.muted", `${key} `), `${text.slice(0, LONGEST_VALUE)}  `]),
        ),
      ),
    );
  }
  const none = () => empty("file", "An empty journal", "Nothing has happened to this task yet.");
  const read = async () => jsonLines(await open("GET", `/tasks/${page.id}/journal`));
  return listTab(scope, page, "Journal", read, draw, none);
}

/**
 * @template Item
 * @param {Scope} scope
 * @param {TaskPage} page
 * @param {string} name
 * @param {() => Promise<Item[]>} read
 * @param {(item: Item) => Child} draw
 * @param {() => Child} none
 */
export function listTab(scope, page, name, read, draw, none) {
  /** @type {LongList<{ key: string, item: Item }>} */
  const list = new LongList({ name, estimate: () => 60, draw: (row) => draw(row.item) });
  const items = scope.resource(
    async () => (await read()).map((item) => ({ key: JSON.stringify(item), item })),
    (event) => page.isChangedBy(event) && event.type !== "task.status_changed",
  );
  const show = (/** @type {{ key: string, item: Item }[]} */ rows) => {
    list.setRows(rows);
    return rows.length ? list.view() : none();
  };
  return { view: () => loaded(items, show) };
}
