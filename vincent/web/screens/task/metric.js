/** What a loop with a metric has measured: a plot of its passes, and a row for each. */

import { link } from "../../core/address.js";
import { h } from "../../core/dom.js";
import { capitalized, firstFew } from "../../core/format.js";
import { badge, facts, table } from "../../parts/controls.js";
import { notice } from "../../parts/notices.js";

const MARGIN = 8; // Percent of the plot, on each side.

/** @param {number} value */
const shown = (value) => value.toLocaleString(undefined, { maximumSignificantDigits: 6 });

/**
 * @param {Api.MetricReply} it
 * @param {number} taskId
 */
export function metric(it, taskId) {
  const row = (/** @type {Api.SampleReply} */ sample) => [
    h(
      "a",
      { href: link(`tasks/${taskId}`, { run: sample.run_id }) },
      sample.iteration ? `Pass ${sample.iteration}` : "Start",
    ),
    sample.value === null ? "" : shown(sample.value),
    sample.kept ? badge("Kept", "good") : badge("Undone"),
    sample.iteration > 0 && h("div.why", capitalized(sample.why)),
  ];
  const suspect = [...new Set(it.samples.flatMap((sample) => sample.suspect))];
  return [
    suspect.length > 0 && notice("warn", `It changed ${firstFew(suspect)}, which the command names.`),
    !it.is_current && notice("warn", "The files differ from those that were measured as the best."),
    facts([
      ["Command", h("code", it.command)],
      [
        "Result",
        `From ${shown(it.baseline)} to ${[shown(it.best), it.samples[0].unit].join(" ").trim()}; ${it.goal === "min" ? "lower" : "higher"} is better`,
      ],
      ["Target", it.target !== null && shown(it.target)],
    ]),
    plot(it),
    table("Samples", ["Pass", "Value", "Fate", "Why"], it.samples.map(row)),
  ];
}

/**
 * A dot for each number, filled if its pass was kept, and a line along the best so far.
 * @param {Api.MetricReply} it
 */
function plot({ samples, baseline, best }) {
  const measured = samples.flatMap(({ value, ...rest }) => (value === null ? [] : [{ value, ...rest }]));
  const [least, most] = [Math.min, Math.max].map((of) => of(...measured.map((it) => it.value)));
  const within = (/** @type {number} */ share) => `${MARGIN + (100 - 2 * MARGIN) * share}%`;
  const x = (/** @type {number} */ pass) => within(pass / Math.max(samples.length - 1, 1));
  const y = (/** @type {number} */ value) => within(most > least ? (most - value) / (most - least) : 0.5);
  const kept = measured.filter((it) => it.kept);
  const stairs = kept.map(({ iteration, value }, at) => {
    const next = kept[at + 1] ?? { iteration: samples.length - 1, value };
    return [
      h("line", { x1: x(iteration), x2: x(next.iteration), y1: y(value), y2: y(value) }),
      h("line", { x1: x(next.iteration), x2: x(next.iteration), y1: y(value), y2: y(next.value) }),
    ];
  });
  const dots = measured.map((it) =>
    h("circle", { cx: x(it.iteration), cy: y(it.value), r: 5, class: it.kept && "is-kept" }),
  );
  return h(
    "div.plot",
    { role: "img", "aria-label": `The number at each pass, from ${shown(baseline)} to ${shown(best)}` },
    h("div", h("small", shown(most)), most > least && h("small", shown(least))),
    h("svg", stairs, dots),
  );
}
