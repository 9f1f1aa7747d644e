/** Settings, over the tab that the address names. */

import { address, link } from "../../core/address.js";
import { get, post, send } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { tabs } from "../../parts/controls.js";
import { Editor } from "../../parts/editor.js";
import { loaded } from "../../parts/notices.js";
import { agents } from "./agents.js";
import { devices } from "./devices.js";
import { doctor } from "./doctor.js";
import { projects } from "./projects.js";

/** @typedef {(scope: Scope, known: Known) => Tab} OpenTab */

/** @type {Record<string, [label: string, open: OpenTab]>} */
const TABS = {
  projects: ["Projects", projects],
  agents: ["Agents", agents],
  doctor: ["Doctor", doctor],
  devices: ["Devices", devices],
  config: ["config.yaml", config],
};

/** @type {OpenScreen} */
export function open(scope, known) {
  const name = () => Object.keys(TABS).find((it) => it === address().parts[1]) ?? "projects";
  const tab = scope.current(name, (inner, it) => TABS[it][1](inner, known));
  const view = () =>
    h(
      "div.fill",
      h("header.page-head", h("h1", "Settings")),
      tabs(
        "Settings",
        Object.entries(TABS).map(([it, [label]]) => ({ href: link(`settings/${it}`), label, current: it === name() })),
      ),
      h("div.scrolls", { key: name(), tabindex: 0 }, h("div.page", tab().view())),
    );
  return { title: () => `${TABS[name()][0]} · Settings`, view, commands: () => tab().commands?.() ?? [] };
}

/** @type {OpenTab} */
function config(scope, known) {
  const inForce = scope.resource(() => get("/config"));
  const editor = new Editor(scope, {
    name: "config.yaml",
    read: () => get("/config/file"),
    validate: (text) => post("/config/validate", { text }),
    save: async (text, version) => {
      await send("PUT", "/config/file", { body: { text, version } });
      inForce.refresh();
      known.agents.refresh();
    },
  });
  const view = () => [
    editor.view(),
    h(
      "details.more",
      h("summary", "The settings in force"),
      loaded(inForce, (it) => h("pre", { tabindex: 0 }, JSON.stringify(it, null, 2))),
    ),
  ];
  return { view };
}
