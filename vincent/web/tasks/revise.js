/** The dialog that sends a person's words and the open findings to the agent, all at once. */

import { ApiError, get, given } from "../core/api.js";
import { h } from "../core/dom.js";
import { counted } from "../core/format.js";
import { Scope } from "../core/scope.js";
import { attachmentIds, attachments } from "../parts/attachments.js";
import { checkbox } from "../parts/controls.js";
import * as field from "../parts/field.js";
import { askFor } from "../parts/form.js";
import { failure } from "../parts/notices.js";
import { toast } from "../parts/toast.js";
import { act } from "./acting.js";
import { seen } from "./seen.js";

/** @type {Record<string, string>} */
const WHEN = {
  paused: "once you resume it",
  awaiting_input: "once you have answered it",
  awaiting_children: "once its lanes have finished",
  live: "now",
  next_attempt: "before its next gate, merge or end",
};

/**
 * Whether a finding is open, and neither on its way to the agent nor sent before.
 * @param {Api.FindingReply} finding
 */
export function isUnsent(finding) {
  return finding.status === "open" && !finding.pre_existing && [null, "withdrawn"].includes(finding.delivery);
}

/** @param {Api.LocationReply} location */
export function place({ path, start_line, end_line }) {
  return start_line ? `${path}:${start_line}${end_line === start_line ? "" : `–${end_line}`}` : path;
}

/**
 * @param {{ id: number }} task
 * @param {Values} body
 */
export async function sendRevision(task, body) {
  const reply = await act(task, "revise", { ...given(body), seen: seen(task) });
  const count = reply.finding_ids?.length;
  const what = count ? `your request, with ${counted(count, "finding")},` : "your request";
  toast(`The agent gets ${what} ${WHEN[reply.state] ?? WHEN[reply.delivery ?? ""] ?? "next"}.`);
}

/** @param {Task} task */
export function revise(task) {
  const scope = new Scope();
  /** @type {Resource<Api.ReviewReply>} */
  const review = scope.resource(() => get(`/tasks/${task.id}/findings`));
  /** @type {Map<string, boolean>} */
  const chosen = new Map();
  const open = () => review.value?.findings.filter((it) => it.status === "open" && it.delivery !== "waiting") ?? [];
  const isChosen = (/** @type {Api.FindingReply} */ it) =>
    chosen.get(it.finding_id) ?? (isUnsent(it) || it.severity === "block");
  const choice = (/** @type {Api.FindingReply} */ it) =>
    checkbox(
      [it.title, h("small", place(it.location), it.delivery === "acted_on" && " · sent before")],
      isChosen(it),
      (checked) => chosen.set(it.finding_id, checked),
    );
  askFor({
    title: `Revise task ${task.id}`,
    scope,
    submit: "Revise",
    draft: `revise.${task.id}`,
    fields: [field.prose("text", "What should change?")],
    below: (form) => [
      attachments(form),
      failure(review.error),
      open().length > 0 && h("fieldset.stack", h("legend", "Findings to send with it"), open().map(choice)),
    ],
    isReady: () => Boolean(review.value ?? review.error),
    send: async ({ text }, form) => {
      const findings = open().filter(isChosen);
      if (!(text || findings.length))
        throw new ApiError(400, `Say what should change${open().length ? ", or tick a finding" : ""}.`);
      await sendRevision(task, {
        text,
        request_id: form.requestId,
        finding_ids: findings.map((it) => Number(it.finding_id)),
        attachments: attachmentIds(form),
      });
    },
  });
}
