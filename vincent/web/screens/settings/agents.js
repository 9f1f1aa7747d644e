/** The agents: whether each is installed and signed in, what it can do, and its usage limit. */

import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { firstFew, moment } from "../../core/format.js";
import { Sending } from "../../core/scope.js";
import { badge, button, facts, section } from "../../parts/controls.js";
import { failure, loaded, notice, sentence } from "../../parts/notices.js";

/** @type {import("./index.js").OpenTab} */
export function agents(_, known) {
  const probing = new Sending();
  const probe = () => probing.run(() => get("/agents", { refresh: true }).then(() => known.agents.refresh()));
  const list = (/** @type {Api.AgentList} */ { agents: all }) => {
    const missing = all.filter((it) => !it.available);
    return [
      missing.length === all.length &&
        notice(
          "warn",
          "No agent is installed. Install one of these where the daemon runs, or name your own in config.yaml.",
        ),
      all.filter((it) => it.available).map(agent),
      missing.length > 0 &&
        section("Not installed", facts(missing.map((it) => [it.name, sentence(it.error ?? "It is not on the PATH.")]))),
      failure(probing.error),
      h("div.row", button("Refresh", probe, { icon: "loop", disabled: probing.isBusy })),
    ];
  };
  return { view: () => loaded(known.agents, list) };
}

/** @param {Api.AgentReply} it */
function agent(it) {
  const state = it.quota?.spent
    ? badge("Usage limit", "warn")
    : it.logged_in === false
      ? badge("Not signed in", "bad")
      : badge("Ready", "good");
  const models = it.models.map(({ value }) => value);
  const abilities = [
    it.supports_input && "ask you questions",
    it.supports_steer && "be steered",
    it.supports_resume && "resume a conversation",
    it.permission_modes.includes("restricted") && "be restricted",
  ];
  return section(
    [it.name, h("span.row", it.default && badge("Default", "info"), state)],
    it.probe_error && notice("warn", sentence(it.probe_error)),
    facts([
      ["Limit ends", it.quota?.spent && moment(it.quota.resets_at)],
      ["Program", it.path && [h("code", it.path), " ", it.version]],
      ["Models", firstFew(models, 8)],
      ["It can", abilities.filter(Boolean).join(", ")],
    ]),
  );
}
