/** What needs a person, each with its answer in place. */

import { link } from "../../core/address.js";
import { focus, movement } from "../../core/commands.js";
import { afterRedraw, h } from "../../core/dom.js";
import { price } from "../../core/format.js";
import { button, copyable, time } from "../../parts/controls.js";
import { markdown } from "../../parts/markdown.js";
import { empty, loaded, notice, sentence } from "../../parts/notices.js";
import { actionCommands, allActionsButton } from "../../tasks/actions.js";
import { cause, nextSteps } from "../../tasks/next_steps.js";
import { question } from "../../tasks/question.js";
import { activity, evidence, number, statusIcon, taskStatus } from "../../tasks/status.js";
import { openingCommands } from "../../tasks/tabs.js";
import { addProject } from "../settings/projects.js";

const HEADINGS = {
  question: "Questions",
  gate: "Gates",
  blocked: "Blocked",
  no_changes: "No changes",
  ready: "Unmerged",
};

/** @type {OpenScreen} */
export function open(_, known) {
  const context = { known };
  const items = () => known.inbox.value?.items ?? [];
  /** The task that keys act on. Once it has left the inbox they act on none, and never on its neighbour. */
  let chosenId = 0;
  const chosen = () => items().find((it) => it.task_id === chosenId)?.task;

  /** @param {number} by */
  function move(by) {
    const at = items().findIndex((it) => it.task_id === chosenId);
    chosenId = items()[at < 0 ? 0 : at + by]?.task_id ?? chosenId;
    afterRedraw(() => document.querySelector(".need.chosen")?.scrollIntoView({ block: "nearest" }));
  }

  function commands() {
    const task = chosen();
    if (!task) return movement(move);
    return [
      ...movement(move),
      ...openingCommands(task),
      ...(task.pending_input
        ? [{ name: "Answer", keys: "i", run: () => focus(".need.chosen .question :is(button, input)") }]
        : []),
      ...actionCommands([task], context),
    ];
  }

  /** @param {Api.InboxItem} item */
  function card({ task, kind, text = "", since }) {
    if (!task) return null;
    const onfocusin = () => {
      chosenId = task.id;
    };
    return h(
      "article.need.card",
      {
        key: task.id,
        class: task.id === chosenId && "chosen",
        created: (/** @type {HTMLElement} */ it) => it.addEventListener("focusin", onfocusin),
      },
      statusIcon(taskStatus(task)),
      h(
        "div",
        h("h3", h("a", { href: link(`tasks/${task.id}`) }, task.title)),
        h(
          "div.meta",
          number(task),
          h("span", task.project_name),
          task.block_reason && h("span", activity(task)),
          time(since),
          h("span", price(task.cost_usd, task.cost_partial)),
        ),
      ),
      h("div.row.need-evidence", evidence(task)),
      h(
        "div.need-body.stack",
        task.pending_input
          ? question(task, task.pending_input)
          : [
              h(
                "div.need-text",
                { tabindex: 0 },
                kind === "blocked" || kind === "ready" ? h("p.lines", sentence(cause(text))) : markdown(text),
              ),
              h("div.row", nextSteps(task, context), allActionsButton([task], context, "More")),
            ],
      ),
    );
  }

  /** @param {Api.InboxReply} inbox */
  function list({ items, total = 0, paused_triggers: paused = [] }) {
    if (!items.length && !paused.length) return nothing(known);
    return [
      paused.map(({ id, name, reason }) =>
        notice(
          "warn",
          h("a", { href: link(`triggers/${id}`) }, `The trigger ${name}`),
          " is paused. ",
          sentence(reason),
        ),
      ),
      [...Map.groupBy(items, (it) => it.kind)].map(([kind, group]) =>
        h("section.stack", { key: kind }, h("h2.group-heading", HEADINGS[kind]), group.map(card)),
      ),
      total > items.length && button(`Show more of the ${total}`, () => known.showMoreOfInbox()),
    ];
  }

  return {
    title: () => "Inbox",
    commands,
    view: () => h("div.scrolls", h("div.page", h("header.page-head", h("h1", "Inbox")), loaded(known.inbox, list))),
  };
}

/** @param {Known} known */
function nothing(known) {
  if (known.projects.value?.length === 0) {
    const said = ["Add a repository here, or start from a shell in one:", copyable('vincent run "add a --json flag"')];
    return empty("agent", "Welcome to vincent", said, button("Add a project", addProject, { kind: "primary" }));
  }
  return empty(
    "passed",
    "Nothing needs you",
    "Questions, gates, blocks and finished work appear here.",
    h("a.button.primary", { href: link("new") }, "New task"),
    h("a.button", { href: link("board") }, "See the board"),
  );
}
