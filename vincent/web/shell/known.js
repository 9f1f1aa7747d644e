/** What every screen may need, kept up to date: the inbox, the projects and the agents. */

import { get } from "../core/api.js";
import { ofType } from "../core/events.js";

const INBOX_PAGE = 30;

export class Known {
  inboxLimit = INBOX_PAGE;

  /** @param {Scope} scope */
  constructor(scope) {
    /** @type {Resource<Api.InboxReply>} */
    this.inbox = scope.resource(
      () => get("/inbox", { limit: this.inboxLimit }),
      ofType(/^(task\.(?!status_changed|step_advanced)|review\.(?!viewed)|project\.|trigger\.)/),
    );
    /** @type {Resource<Api.ProjectReply[]>} */
    this.projects = scope.resource(() => get("/projects"), ofType(/^project\./));
    /** @type {Resource<Api.AgentList>} */
    this.agents = scope.resource(() => get("/agents"), ofType(/^agent\.quota_changed$/));
  }

  showMoreOfInbox() {
    this.inboxLimit += INBOX_PAGE;
    return this.inbox.refresh();
  }

  get installedAgents() {
    return this.agents.value?.agents.filter((it) => it.available) ?? [];
  }

  /** @param {string} [id] of a project. If none has it, this gives the newest. */
  projectOrNewest(id) {
    return this.projects.value?.find((it) => String(it.id) === id) ?? this.projects.value?.at(-1);
  }

  /** @returns {[string, string][]} */
  get projectChoices() {
    return (this.projects.value ?? []).map((it) => [String(it.id), it.name]);
  }
}

/**
 * The workflows that a project can run, or without one the global ones.
 * @param {Scope} scope
 * @param {number | undefined} projectId
 * @param {() => void} [arrived]
 * @returns {Resource<Api.WorkflowList>}
 */
export function workflowsOf(scope, projectId, arrived) {
  return scope.resource(() => get("/workflows", { project_id: projectId }), ofType(/^workflow\./), arrived);
}
