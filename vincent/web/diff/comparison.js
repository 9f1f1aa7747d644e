/** The diff between two revisions, to read. */

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { empty, loaded } from "../parts/notices.js";
import { DiffView } from "./view.js";

/**
 * @param {Scope} scope
 * @param {import("./file.js").Source} source
 */
export function comparison(scope, source) {
  const { projectId, taskId, base, head } = source;
  const diff = new DiffView(scope);
  const compared = scope.resource(async () => {
    /** @type {Api.CompareReply} */
    const reply = await get(`/projects/${projectId}/git/compare`, { task_id: taskId, base, head, patches: true });
    diff.setFiles(reply, { ...source, base: reply.base.sha, head: reply.head.sha });
    return reply;
  });
  const same = () => empty("check", "No difference", "The two sides have the same files.");
  return {
    commands: () => diff.commands(),
    /** @param {...Child} tools */
    view: (...tools) =>
      h(
        "div.fill",
        (compared.value || tools.length > 0) && diff.toolbar(...tools),
        loaded(compared, ({ files }) => (files.length ? diff.view() : same())),
      ),
  };
}
