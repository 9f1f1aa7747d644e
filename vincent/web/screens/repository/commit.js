/** One commit, and the comparison of two revisions. */

import { go, parameter } from "../../core/address.js";
import { h } from "../../core/dom.js";
import { moment } from "../../core/format.js";
import { comparison } from "../../diff/comparison.js";
import { DiffView } from "../../diff/view.js";
import { asOptions } from "../../parts/controls.js";
import * as field from "../../parts/field.js";
import { Form, submitting } from "../../parts/form.js";
import { empty, loaded } from "../../parts/notices.js";
import { refBadges } from "./history.js";

/** @type {import("./index.js").OpenTab} */
export function commit(scope, checkout) {
  const diff = new DiffView(scope);
  const found = scope.resource(async () => {
    /** @type {Api.CommitReply} */
    const reply = await checkout.get(`commit/${encodeURIComponent(parameter("rev") || "HEAD")}`, { patches: true });
    diff.setFiles(reply, { ...checkout, base: reply.base, head: reply.sha });
    return reply;
  });
  const show = (/** @type {Api.CommitReply} */ it) => [
    h(
      "div.commit-head",
      { tabindex: 0 },
      h("h2", it.subject),
      it.body && h("p.lines.muted", it.body),
      h(
        "div.row.muted",
        h("code", it.short),
        `${it.author.name}, ${moment(it.author.date)}`,
        refBadges(it.refs),
        it.parents.map((rev) => h("a", { href: checkout.link("commit", { rev }) }, `Parent ${rev.slice(0, 7)}`)),
        h("a", { href: checkout.link("files", { rev: it.sha }) }, "Files"),
      ),
    ),
    it.files.length ? [diff.toolbar(), diff.view()] : empty("commit", "An empty commit", "It changes no file."),
  ];
  return { view: () => loaded(found, show), commands: () => diff.commands() };
}

/** @type {import("./index.js").OpenTab} */
export function compare(scope, checkout) {
  const [base, head] = [parameter("base"), parameter("head")];
  const compared = base ? comparison(scope, { ...checkout, base, head: head || "WORKTREE" }) : undefined;
  /** @type {Resource<Api.RefsReply>} */
  const refs = scope.resource(() => checkout.get("refs"));
  const form = new Form("");

  function view() {
    const options = asOptions((refs.value?.refs ?? []).slice(0, 200).map((it) => it.name));
    const fields = [
      field.code("base", "From", { value: base, options, required: true, placeholder: "A branch, tag or commit" }),
      field.code("head", "To", { value: head, options, placeholder: "The files as they are now" }),
    ];
    return [
      h(
        "form.toolbar.compare",
        submitting(() => go(checkout.link("compare", form.values(fields)))),
        fields.map((it) => form.field(it)),
        h("button.button", "Compare"),
      ),
      compared?.view() ?? empty("branch", "Compare two revisions", "Name a branch, a tag or a commit for each side."),
    ];
  }

  return { view, commands: () => compared?.commands() ?? [] };
}
