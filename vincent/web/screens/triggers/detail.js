/** One trigger: what it does, its next five times and its firings. */

import { go, link } from "../../core/address.js";
import { post, send } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { counted, moment } from "../../core/format.js";
import { button, facts, section, time } from "../../parts/controls.js";
import { askFor } from "../../parts/form.js";
import { icon } from "../../parts/icons.js";
import { notice, sentence, withCode } from "../../parts/notices.js";
import { reporting, toast } from "../../parts/toast.js";
import { valuesOf } from "../new/fields.js";
import { next, OVERLAPS, result, stateBadge, when } from "./words.js";

/** @type {Set<number>} The triggers that are being fired from this page. */
const firing = new Set();

/** @param {Api.TriggerDetail} it */
export function detail(it) {
  return [
    h(
      "header.page-head.trigger-head",
      h("a.icon-button", { href: link("triggers"), "aria-label": "All triggers" }, icon("left")),
      h("h1.cut", it.name),
      h(
        "div.row",
        button("Fire", () => fire(it), { kind: "primary", disabled: firing.has(it.id) }),
        button(it.enabled ? "Pause" : "Resume", () => pauseOrResume(it)),
        h("a.button", { href: link(`triggers/${it.id}/edit`) }, "Edit"),
        button("Remove", () => remove(it), { kind: "quiet" }),
      ),
    ),
    it.paused_because && notice("bad", withCode(`It was paused because ${it.paused_because}`)),
    h(
      "div.beside",
      section("What it does", settings(it)),
      section(
        it.source === "schedule" ? "Next times" : "Next looks",
        it.enabled
          ? h(
              "ol.trigger-times",
              it.next_times.map((at) => h("li", moment(at), h("small", next(at)))),
            )
          : h("p.muted", "None, while it is paused."),
        it.enabled && it.cron && h("small", "In this browser's time zone."),
      ),
    ),
    section(
      "Firings",
      it.firings.length ? h("ol.firings", it.firings.map(firingView)) : h("p.muted", "It has not fired yet."),
    ),
  ];
}

/**
 * @param {Api.TriggerDetail} it
 * @returns {Command[]}
 */
export function triggerCommands(it) {
  return [
    { name: "Fire", keys: "f", run: () => firing.has(it.id) || fire(it) },
    { name: it.enabled ? "Pause" : "Resume", keys: "p", run: () => pauseOrResume(it) },
    { name: "Edit", keys: "e", run: () => go(link(`triggers/${it.id}/edit`)) },
    { name: "Remove", keys: "x", run: () => remove(it) },
  ];
}

/** @param {Api.TriggerDetail} it */
function pauseOrResume({ id, enabled }) {
  return reporting(() => send("PATCH", `/triggers/${id}`, { body: { enabled: !enabled } }));
}

/** @param {Api.TriggerDetail} it */
function settings(it) {
  const { prompt, workflow } = valuesOf(it.task);
  const { run = {}, restricted = it.source === "issues", workflow_yaml, agent, base_branch } = it.task;
  const ending = run.pr ? "Opens a pull request" : run.merge && "Merges";
  return facts([
    ["State", stateBadge(it)],
    ["Project", it.project_name],
    ["When", when(it)],
    ["Task", prompt && h("div.lines", prompt)],
    ["Command", run.command && h("code", run.command)],
    ["Workflow", workflow_yaml ? "Its own text" : workflow],
    ["Base branch", base_branch && h("code", base_branch)],
    ["Check", run.check && h("code", run.check)],
    ["When done", ending],
    ["Agent", [agent, restricted && "restricted"].filter(Boolean).join(", ")],
    ["Overlap", it.source === "schedule" && OVERLAPS.find(([name]) => name === it.overlap)?.[1]],
    ["Catch up", !it.catch_up && "No"],
    ["Today", `${it.made_today} of at most ${counted(it.max_per_day, "task")}`],
    ["Waiting", it.waiting > 0 && counted(it.waiting, "line")],
    ["Failures", it.failures > 0 && `${it.failures} in a row`],
  ]);
}

/** @param {Api.FiringReply} it */
function firingView(it) {
  const said = [
    it.task_id &&
      (it.task_state ? h("a", { href: link(`tasks/${it.task_id}`) }, `Task ${it.task_id}`) : `Task ${it.task_id}`),
    it.item,
    it.reason && sentence(it.reason),
    !it.due_at && h("span.muted", "by hand"),
  ].filter(Boolean);
  return h(
    "li",
    { key: it.id },
    result(it),
    h(
      "span.said.grow",
      said.map((part, at) => [at > 0 && " · ", part]),
    ),
    h("small", time(it.at)),
  );
}

/** @param {Api.TriggerDetail} trigger */
function fire({ id }) {
  firing.add(id);
  return reporting(async () => {
    /** @type {Api.Fired} */
    const { firings } = await post(`/triggers/${id}/fire`).finally(() => firing.delete(id));
    const made = firings.filter((it) => it.task_id);
    const last = firings.at(-1);
    if (made.length)
      toast(made.length > 1 ? `${made.length} tasks are created.` : `Task ${made[0].task_id} is created.`);
    else if (last) toast(`No task: ${last.reason}`, last.outcome === "failed" ? "bad" : "info");
    else toast("It found nothing new.", "info");
  });
}

/** @param {Api.TriggerDetail} it */
function remove(it) {
  const forgets = it.source === "schedule" ? "" : " vincent forgets which issues or lines have had a task.";
  askFor({
    title: `Remove ${it.name}?`,
    submit: "Remove",
    danger: true,
    about: `Its tasks stay, and those at work go on.${forgets}`,
    send: () => send("DELETE", `/triggers/${it.id}`).then(() => go(link("triggers"))),
  });
}
