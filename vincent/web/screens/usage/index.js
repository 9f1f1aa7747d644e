/** Cost, time and outcomes: in all, by day, and by project, agent and model. */

import { changed, link, parameter, replace } from "../../core/address.js";
import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { ofType } from "../../core/events.js";
import { duration, price, tokens } from "../../core/format.js";
import { section, segments, table } from "../../parts/controls.js";
import { projectFilter } from "../../parts/filters.js";
import { empty, loaded } from "../../parts/notices.js";

/** @typedef {{ label: string, of: (row: Api.UsageRow) => number, shown: (amount: number) => string }} Measure */

/** @type {Record<string, Measure>} */
const MEASURES = {
  cost: { label: "Cost", of: (row) => row.cost_usd ?? 0, shown: price },
  time: { label: "Time", of: (row) => row.worked_ms, shown: duration },
  tasks: { label: "Tasks", of: (row) => row.tasks, shown: String },
};
const PERIODS = ["7", "30", "90"];
const GROUPINGS = ["day", "project", "agent", "model"];
const dayName = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });

/** @type {OpenScreen} */
export function open(scope, known) {
  const period = () => PERIODS.find((it) => it === parameter("days")) ?? PERIODS[0];
  const days = () => lastDays(Number(period()));
  const query = () => ({ since: days()[0], project_id: parameter("project") });
  const usage = scope.current(query, (inner, chosen) => {
    const read = () => Promise.all(GROUPINGS.map((by) => get("/usage", { ...chosen, by })));
    return inner.resource(read, ofType(/^task\.state_changed$/));
  });

  function view() {
    /** @type {[string, string][]} */
    const options = PERIODS.map((it) => [it, `${it} days`]);
    const periods = segments("Period", options, period(), (it) => replace(changed({ days: it })));
    const head = h("header.page-head", h("h1", "Usage"), projectFilter(known), periods);
    const content = loaded(usage(), (replies) => report(replies, days()));
    return h("div.scrolls", h("div.page.broad", head, content));
  }

  return { title: () => "Usage", view };
}

/**
 * The dates up to today, the earliest first.
 * @param {number} count
 */
function lastDays(count) {
  const now = new Date();
  const date = (/** @type {number} */ back) =>
    new Date(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate() - back));
  return Array.from({ length: count }, (_, at) =>
    date(count - 1 - at)
      .toISOString()
      .slice(0, 10),
  );
}

/**
 * @param {Api.UsageReply[]} replies
 * @param {string[]} days
 */
function report([byDay, ...others], days) {
  const { total } = byDay;
  if (!(total.tasks || byDay.rows.length)) {
    return empty(
      "chart",
      "Nothing has run",
      "Cost, time and outcomes appear here once a task has worked.",
      h("a.button", { href: link("new") }, "New task"),
    );
  }
  const chosen = Object.keys(MEASURES).find((it) => it === parameter("measure")) ?? (total.cost_usd ? "cost" : "time");
  const measures = segments(
    "Measure",
    Object.entries(MEASURES).map(([key, it]) => [key, it.label]),
    chosen,
    (measure) => replace(changed({ measure })),
  );
  const share = (/** @type {number} */ count) => `${Math.round((100 * count) / Math.max(total.tasks, 1))}%`;
  /** @type {(name: string, figure: string | number, note: string) => Child} */
  const tile = (name, figure, note) => h("div.card.tile", h("span.muted", name), h("b", figure), h("small", note));
  return [
    h(
      "div.tiles",
      tile("Cost", price(total.cost_usd, total.cost_partial) || "None", tokens(total)),
      tile(
        "Time at work",
        duration(total.worked_ms),
        `${duration(total.worked_ms / Math.max(total.tasks, 1))} for each task`,
      ),
      tile("Passed first time", share(total.passed_first_time), `${total.passed_first_time} of ${total.tasks} tasks`),
      tile("Merged", share(total.merged), `${total.merged} of ${total.tasks} tasks`),
    ),
    section(["By day", measures], columns(byDay.rows, days, MEASURES[chosen])),
    others.map(({ by, rows }) => rows.length > 0 && section(`By ${by}`, bars(by, rows, MEASURES[chosen]))),
  ];
}

/**
 * @param {Api.UsageRow[]} rows
 * @param {string[]} days
 * @param {Measure} measure
 */
function columns(rows, days, measure) {
  const byDay = new Map(rows.map((it) => [it.key, it]));
  const all = [...new Set([...days, ...byDay.keys()])].sort(); // The daemon's today may not be this browser's.
  const most = Math.max(...rows.map(measure.of));
  const showsOutcomes = measure === MEASURES.tasks;
  const column = (/** @type {string} */ day, /** @type {number} */ at) => {
    const row = byDay.get(day);
    const amount = row ? measure.of(row) : 0;
    const name = dayName.format(Date.parse(day));
    const said = `${name}: ${measure.shown(amount)}${showsOutcomes ? `, ${row?.merged ?? 0} merged` : ""}`;
    return h(
      "div.column",
      { role: "img", "aria-label": said, title: said },
      h(
        "div.column-bar",
        { style: { height: `${(100 * amount) / (most || 1)}%` } },
        all.length < 10 && amount > 0 && h("span", measure.shown(amount)),
        showsOutcomes && row && h("i", { style: { height: `${(100 * row.merged) / (amount || 1)}%` } }),
      ),
      (all.length - 1 - at) % Math.ceil(all.length / 8) === 0 && h("small", name),
    );
  };
  return [
    h("div.columns", all.length >= 10 && h("small.column-top", measure.shown(most)), all.map(column)),
    showsOutcomes && h("div.row.legend", h("i.is-merged"), "Merged", h("i"), "Other tasks"),
  ];
}

/**
 * @param {string} by
 * @param {Api.UsageRow[]} rows
 * @param {Measure} measure
 */
function bars(by, rows, measure) {
  const most = Math.max(...rows.map(measure.of)) || 1;
  const row = (/** @type {Api.UsageRow} */ it) => [
    h("div.share", h("b", it.key || "None"), h("i", { style: { width: `${(100 * measure.of(it)) / most}%` } })),
    price(it.cost_usd, it.cost_partial),
    duration(it.worked_ms),
    it.tasks,
    it.passed_first_time,
    it.merged,
  ];
  return table(`Usage by ${by}`, ["", "Cost", "Time", "Tasks", "First time", "Merged"], rows.slice(0, 50).map(row));
}
