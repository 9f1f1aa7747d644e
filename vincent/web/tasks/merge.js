/** The dialog before a merge, with its preview. The merge is of the content that was shown. */

import { link } from "../core/address.js";
import { get, given } from "../core/api.js";
import { h } from "../core/dom.js";
import { counted, firstFew, label } from "../core/format.js";
import { Scope } from "../core/scope.js";
import { facts, labelled } from "../parts/controls.js";
import * as field from "../parts/field.js";
import { askFor } from "../parts/form.js";
import { loaded, notice, sentence, withCode } from "../parts/notices.js";
import { toast } from "../parts/toast.js";
import { act } from "./acting.js";
import { seenTree } from "./seen.js";
import { evidence, verdictBadge } from "./status.js";

export const FIX = field.toggle("fix", "Fix", { hint: "Have the agent mend a conflict or a red check." });
export const MERGE_FIELDS = [
  field.toggle("archive", "Archive", { hint: "Once it has landed." }),
  FIX,
  ...field.rare([
    field.choice("method", "Method", [...labelled(["squash", "merge"]), ["ff_only", "Fast-forward only"]]),
    field.toggle("push", "Push", { hint: "Merge it into the base's upstream." }),
    field.toggle("delete_branch", "Delete branch", { hint: "That archives it too." }),
  ]),
];

/** @param {Task} task */
export function merge(task) {
  const tree = seenTree(task);
  const scope = new Scope();
  /** @type {Api.MergePreview | undefined} It is read once, so that it cannot change under a person's finger. */
  let shown;
  const preview = scope.resource(async () => {
    shown ??= await get(`/tasks/${task.id}/merge`);
    return /** @type {Api.MergePreview} */ (shown);
  });
  const isStale = () => Boolean(tree && shown?.tree && tree !== shown.tree);
  const newest = () => link(`tasks/${task.id}/review`, { at: shown?.tree?.slice(0, 7) });
  askFor({
    title: `Merge task ${task.id}`,
    scope,
    submit: "Merge",
    draft: `merge.${task.id}`,
    about: () => [
      h("p", h("b", task.title)),
      isStale() &&
        notice(
          "bad",
          "The files have changed since you looked at them. ",
          h("a", { href: newest() }, "Review the new changes first"),
        ),
      loaded(preview, (it) => previewView(it, task)),
    ],
    // A task whose own target is gone has no preview, and may still land elsewhere.
    isReady: ({ typed }) => Boolean(shown || (preview.error && typed.into)) && !isStale(),
    fields: () => [
      ...objections(shown),
      ...MERGE_FIELDS,
      field.code("into", "Into", { hint: "Another branch to land on.", rare: Boolean(task.merge_into) }),
      field.prose("message", "Message", { placeholder: task.title, rare: true }),
    ],
    send: async ({ accept, ...values }) => {
      const body = given({ ...values, accept: accept && shown?.proof, expected_tree: tree ?? shown?.tree });
      await act(task, "merge", body, shown?.warnings);
      toast(`Task ${task.id} is queued to merge.`);
    },
  });
}

/** @param {Task} task */
export function acceptVerdict(task) {
  const scope = new Scope();
  /** @type {Resource<Api.ProofReply>} */
  const proof = scope.resource(() => get(`/tasks/${task.id}/proof`));
  askFor({
    title: `Accept the verdict on task ${task.id}`,
    scope,
    submit: "Accept and go on",
    danger: true,
    about: () =>
      loaded(proof, (it) => [h("p", verdictBadge(it.verdict), " ", it.summary), it.evidence && h("pre", it.evidence)]),
    isReady: () => proof.value !== undefined,
    send: () => act(task, "merge", given({ accept: proof.value?.verdict, expected_tree: seenTree(task) })),
  });
}

/**
 * The switches that overrule what would stop this merge.
 * @param {Api.MergePreview | undefined} preview
 * @returns {Field[]}
 */
function objections(preview) {
  const fields = [];
  if (preview?.blocking_findings) {
    const label = `Force it, despite ${counted(preview.blocking_findings, "blocking finding")}`;
    fields.push(field.toggle("force", label, { hint: "The checks still run." }));
  }
  if (preview?.proof && preview.accept && !preview.accept.includes(preview.proof) && !preview.proof_accepted) {
    const hint = "The project does not, so the merge would block.";
    fields.push(field.toggle("accept", `Accept the verdict “${label(preview.proof)}”`, { hint }));
  }
  return fields;
}

/**
 * @param {Api.MergePreview} it
 * @param {Task} task
 */
function previewView(it, task) {
  /** @type {(other: { task_id: number }) => Child} */
  const named = ({ task_id }) => h("a", { href: link(`tasks/${task_id}`) }, `task ${task_id}`);
  return [
    facts([
      ["Into", [h("code", it.into), it.behind ? `, which has ${counted(it.behind, "new commit")}` : ""]],
      ["Changes", firstFew(it.paths, 3)],
      ["So far", h("span.row", evidence({ ...task, verification: it.verification, proof: it.proof }))],
      ["Must pass", it.checks.length > 0 && it.checks.slice(0, 20).map((check) => h("div", h("code", check)))],
      ["Proof", it.accept && !it.proof && `The merge makes one, and needs ${it.accept.join(", ")}.`],
    ]),
    !it.checks.length && notice("warn", "There is no check to run, so it would land unchecked."),
    it.with_tasks.map((other) =>
      notice(
        "warn",
        "It lands with ",
        named(other),
        `, ${other.title}`,
        other.has_moved_on && ", as that was when this one started",
        ".",
      ),
    ),
    it.same_paths.slice(0, 5).map((other) => notice("", "It overlaps ", named(other), ` in ${firstFew(other.paths)}.`)),
    it.warnings.map((warning) => notice("warn", sentence(warning))),
    leftBehind(it),
  ];
}

/**
 * Warnings of work that is no part of a merge.
 * @param {Api.LeftBehind} it
 */
export function leftBehind(it) {
  return [{ ...it, lane_id: "" }, ...it.left_in_lanes].map(({ lane_id, stashes, ignored_files }) => {
    const where = lane_id ? `In lane ${lane_id}: ` : "";
    return [
      stashes.map((stash) =>
        notice(
          "warn",
          withCode(`${where}Work is left in git stash (${stash.message}). To apply it: \`${stash.command}\``),
        ),
      ),
      ignored_files.length > 0 &&
        notice("warn", `${where}Ignored files will not land, and archiving deletes them: ${firstFew(ignored_files)}`),
    ];
  });
}
