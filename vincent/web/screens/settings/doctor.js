/** Doctor's report, the daemon's log, and its fixes. */

import { get, given, post } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { ago, bytes, duration } from "../../core/format.js";
import { button, facts, section } from "../../parts/controls.js";
import * as field from "../../parts/field.js";
import { askFor } from "../../parts/form.js";
import { loaded, notice, sentence } from "../../parts/notices.js";
import { toast } from "../../parts/toast.js";

/** @type {import("./index.js").OpenTab} */
export function doctor(scope) {
  const report = scope.resource(() => get("/doctor", { probe: "false" }));

  function fix() {
    askFor({
      title: "Fix",
      submit: "Fix",
      about:
        "This removes worktrees and transcripts that belong to no task, makes the config private, and compacts the database.",
      fields: [field.toggle("force", "Force", { hint: "Remove orphans that may hold work too." })],
      send: async (values) => {
        /** @type {Api.FixReply} */
        const { actions } = await post("/doctor/fix", given(values));
        for (const it of actions.filter(({ status }) => status !== "done"))
          toast(`${it.target}: ${it.detail ?? it.status}`, "warn");
        toast(`Freed ${bytes(actions.reduce((sum, it) => sum + (it.freed_bytes ?? 0), 0))}.`);
        await report.refresh();
      },
    });
  }

  /** @param {Api.DoctorReport} it */
  function show({ problems, daemon, git, paths, database, storage, backup, tasks, agents, runners, log }) {
    return [
      problems.length
        ? problems.map((it) => notice("bad", sentence(it.message)))
        : notice("good", "Doctor finds no problem."),
      !agents.some((it) => it.available && it.logged_in !== false) &&
        notice("warn", "No agent is ready, so tasks can run only commands. Install one and sign in to it."),
      h(
        "div.row",
        button("Look again", () => report.refresh(), { icon: "loop" }),
        button("Fix", fix),
      ),
      section(
        "The daemon",
        facts([
          [
            "Version",
            daemon.status === "running" && `${daemon.version}, up for ${duration(daemon.uptime_seconds * 1000)}`,
          ],
          ["Git", git.error ?? git.version],
          ["Config", h("code", paths.config_file)],
          ["Data", h("code", paths.data_dir)],
          [
            "Tasks",
            Object.entries(tasks.counts)
              .filter(([, count]) => count)
              .map(([state, count]) => `${count} ${state.replace("_", " ")}`)
              .join(", ") || "None",
          ],
          ["Runners", runners.map((it) => `${it.name} (${it.error ?? it.type})`).join(", ")],
        ]),
      ),
      section(
        "Storage",
        facts([
          ["Free", `${bytes(storage.disk_free_bytes)} of ${bytes(storage.disk_total_bytes)}`],
          ["Worktrees", `${storage.worktree_count}, in ${bytes(storage.worktree_bytes)}`],
          ["Transcripts", bytes(storage.transcript_bytes)],
          ["Database", bytes(database.total_bytes)],
          [
            "Orphans",
            storage.orphans.length > 0 && storage.orphans.slice(0, 20).map((it) => h("div", h("code", it.path))),
          ],
          ["Last backup", backup ? `${ago(backup.created_at)}, in ${backup.path}` : "None"],
        ]),
      ),
      section("The end of the log", h("pre", { tabindex: 0 }, log.tail.join("\n") || "It is empty.")),
    ];
  }

  return {
    view: () => loaded(report, show),
    commands: () => [{ name: "Look again", keys: "r", run: () => report.refresh() }],
  };
}
