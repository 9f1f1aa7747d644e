/** A task's findings at their lines: people's comments and reviewers' alike. */

import { get, given, post } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { wholeText } from "../../core/format.js";
import { badge, button, labelled, time } from "../../parts/controls.js";
import * as field from "../../parts/field.js";
import { askFor } from "../../parts/form.js";
import { markdown } from "../../parts/markdown.js";
import { reporting } from "../../parts/toast.js";
import { isUnsent, place, sendRevision } from "../../tasks/revise.js";
import { findingBadge } from "../../tasks/status.js";

/** @type {Record<string, string>} */
const DELIVERIES = { waiting: "On its way", acted_on: "Sent", withdrawn: "Given up" };
const WITHDRAWN = "Its author took it back.";
const DISPOSITIONS = ["fixed", "wont_fix", "intentional", "false_positive", "duplicate", "pre_existing"];

export class Findings {
  /** @type {Api.FindingReply[]} */
  all = [];
  /**
   * Where each stands in the diff on the screen. The daemon follows the newest files, which may not be those.
   * @type {Map<string, Api.LocationReply>}
   */
  #places = new Map();
  /** @type {Map<string, Api.FindingReply[]>} */
  #byPath = new Map();
  #page;
  #edit;

  /**
   * @param {Scope} scope
   * @param {TaskPage} page
   * @param {() => void} changed
   * @param {(finding: Api.FindingReply, location: Api.LocationReply) => unknown} edit
   */
  constructor(scope, page, changed, edit) {
    this.#edit = edit;
    this.#page = page;
    const take = (/** @type {Api.ReviewReply} */ review) => {
      this.all = review.findings.filter((it) => it.resolution?.reason !== WITHDRAWN);
      for (const it of this.all) {
        const location = it.anchor_state === "outdated" ? { ...it.location, end_line: null } : it.location;
        if (!this.#places.has(it.finding_id)) this.#places.set(it.finding_id, location);
      }
      this.#byPath = Map.groupBy(this.all, (it) => this.#placeOf(it).path);
      changed();
    };
    this.review = scope.resource(
      () => get(`/tasks/${page.id}/findings`),
      ({ task_id, type }) => task_id === page.id && !/viewed|status_changed/.test(type),
      take,
    );
  }

  /** For when the screen takes up newer files. */
  placeAfresh() {
    this.#places.clear();
    this.review.restart();
  }

  /**
   * @param {string} id
   * @param {Api.LocationReply} [location]
   */
  added(id, location) {
    if (location) this.#places.set(id, location);
    return this.review.refresh();
  }

  /** @param {Api.FindingReply} finding */
  #placeOf(finding) {
    return this.#places.get(finding.finding_id) ?? finding.location;
  }

  /** @param {DiffFile} file */
  #in({ path, about }) {
    return [path, about.old_path].flatMap((it) => this.#byPath.get(it) ?? []);
  }

  /** @param {DiffFile} file */
  openIn(file) {
    return this.#in(file).filter((it) => it.status === "open").length;
  }

  openPaths() {
    return this.all.filter((it) => it.status === "open").map((it) => this.#placeOf(it).path);
  }

  /**
   * @param {DiffFile} file
   * @returns {import("../../diff/rows.js").Insert[]}
   */
  inserts(file) {
    return this.#in(file).map((it) => {
      const { side, end_line } = this.#placeOf(it);
      return { key: `finding ${it.finding_id}`, side, line: end_line, view: () => this.#view(it) };
    });
  }

  /**
   * @param {import("../../diff/view.js").DiffView} diff
   * @returns {Command[]}
   */
  commands(diff) {
    const step = (/** @type {number} */ by) => {
      for (const file of diff.files.filter((it) => it.isFolded && this.openIn(it))) diff.fold(file, false);
      diff.step(by, (row) => row.key.startsWith("finding "));
    };
    const here = this.all.find((it) => diff.cursor?.key === `finding ${it.finding_id}`);
    const whenOpen = here?.status === "open" && [
      { name: "Resolve the finding", keys: "-", run: () => this.#resolve(here) },
      { name: "Have the agent fix this finding", keys: ">", run: () => this.#sendAlone(here) },
    ];
    return [
      { name: "The next finding", keys: "}", moves: true, run: () => step(1) },
      { name: "The previous finding", keys: "{", moves: true, run: () => step(-1) },
      ...(whenOpen || (here ? [{ name: "Reopen the finding", keys: "o", run: () => this.#reopen(here) }] : [])),
    ];
  }

  /**
   * @param {Api.FindingReply} finding
   * @param {string} action
   * @param {object} [body]
   */
  #act(finding, action, body) {
    const path = `/tasks/${this.#page.id}/findings/${finding.finding_id}/${action}`;
    const expected_version = this.review.value?.version;
    return this.review.write(() => post(path, { ...body, expected_version }));
  }

  /** @param {Api.FindingReply} finding */
  #resolve(finding) {
    askFor({
      title: "Resolve the finding",
      submit: "Resolve",
      about: () => h("p", h("b", finding.title)),
      fields: [field.choice("disposition", "As", labelled(DISPOSITIONS)), field.line("reason", "Reason")],
      send: (values) => this.#act(finding, "resolve", { resolution: given(values) }),
    });
  }

  /**
   * The daemon keeps every finding, so one that its author takes back is resolved, and no longer shown.
   * @param {string} id
   */
  async withdraw(id) {
    const finding = this.all.find((it) => it.finding_id === id && it.status === "open");
    const body = { resolution: { disposition: "wont_fix", reason: WITHDRAWN } };
    if (finding) await post(`/tasks/${this.#page.id}/findings/${id}/resolve`, body);
  }

  /** @param {Api.FindingReply} finding */
  #reopen(finding) {
    return reporting(() => this.#act(finding, "reopen"));
  }

  /** @param {Api.FindingReply} finding */
  #sendAlone(finding) {
    return reporting(() => sendRevision(this.#page.task, { finding_ids: [Number(finding.finding_id)] }));
  }

  /** @param {Api.FindingReply} it */
  #view(it) {
    const canAct = this.#page.task.state !== "archived";
    if (it.resolution) {
      return h(
        "div.finding.resolved.stack.card",
        findingBadge(it),
        h("span.cut.grow", { title: it.resolution.reason }, it.title),
        canAct && button("Reopen", () => this.#reopen(it), { kind: "quiet" }),
      );
    }
    const isOwn = isUnsent(it) && it.sources.join() === "person";
    const isOutdated = it.anchor_state === "outdated";
    return h(
      "div.finding.stack.card",
      h(
        "div.row",
        h("b", it.sources.map((source) => (source === "person" ? "You" : source)).join(", ")),
        findingBadge(it),
        it.delivery && badge(DELIVERIES[it.delivery], it.delivery === "withdrawn" ? "warn" : "info"),
        isOutdated && badge("Outdated"),
        h("span.muted", place(it.location).split("/").pop(), " · ", time(it.created_at)),
      ),
      isOutdated && it.quote && h("pre", it.quote),
      markdown(wholeText(it.title, it.detail)),
      canAct &&
        h(
          "div.row",
          button("Resolve", () => this.#resolve(it), { kind: "small" }),
          isOwn && button("Edit", () => this.#edit(it, this.#placeOf(it)), { kind: "small quiet" }),
          isOwn && button("Delete", () => reporting(() => this.withdraw(it.finding_id)), { kind: "small quiet" }),
          it.delivery !== "waiting" &&
            button("Have the agent fix it", () => this.#sendAlone(it), { kind: "small quiet" }),
        ),
    );
  }
}
