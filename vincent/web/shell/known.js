/** What every screen may need, kept up to date: the inbox, the projects and the agents. */

import { get } from "../core/api.js";

const INBOX_PAGE = 30;

export class Known {
  inboxLimit = INBOX_PAGE;

  /** @param {import("../core/scope.js").Scope} scope */
  constructor(scope) {
    /** @type {import("../core/scope.js").Resource<Api.InboxReply>} */
    this.inbox = scope.resource(
      () => get("/inbox", { limit: this.inboxLimit }),
      ({ type }) => /^(task\.(?!status_changed|step_advanced)|review\.(?!viewed)|project\.|trigger\.)/.test(type),
    );
    /** @type {import("../core/scope.js").Resource<Api.ProjectReply[]>} */
    this.projects = scope.resource(
      () => get("/projects"),
      ({ type }) => type.startsWith("project."),
    );
    /** @type {import("../core/scope.js").Resource<Api.AgentList>} */
    this.agents = scope.resource(
      () => get("/agents"),
      ({ type }) => type === "agent.quota_changed",
    );
  }

  showMoreOfInbox() {
    this.inboxLimit += INBOX_PAGE;
    return this.inbox.refresh();
  }

  get installedAgents() {
    return this.agents.value?.agents.filter((it) => it.available) ?? [];
  }

  /** @returns {[string, string][]} */
  get projectChoices() {
    return (this.projects.value ?? []).map((it) => [String(it.id), it.name]);
  }
}
