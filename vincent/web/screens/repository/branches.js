/** Branches and tags: listing them, making one, switching to one, and fetching. */

import { given } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { visible } from "../../core/format.js";
import { badge, button, SearchBox } from "../../parts/controls.js";
import * as field from "../../parts/field.js";
import { askFor } from "../../parts/form.js";
import { icon } from "../../parts/icons.js";
import { LongList } from "../../parts/long_list.js";
import { empty, loaded, notice } from "../../parts/notices.js";
import { toast } from "../../parts/toast.js";

/** @type {import("./index.js").OpenTab} */
export function branches(scope, checkout) {
  const refs = checkout.live(scope, () => checkout.get("refs"));
  /** @type {LongList<Api.RefRow & { key: string }>} */
  const list = new LongList({ name: "Branches and tags", estimate: () => 52, draw });
  const box = new SearchBox("Find a branch or tag");

  /** @type {(route: string, body: object, said: string) => Promise<void>} */
  const change = async (route, body, said) => {
    await refs.write(() => checkout.post(route, given(body)));
    toast(said);
  };

  function create() {
    const switching = checkout.taskId ? [] : [field.toggle("switch", "Switch to it")];
    askFor({
      title: "New branch",
      submit: "Create",
      fields: [
        field.code("name", "Name", { required: true }),
        field.code("start_point", "Starts at", { placeholder: "HEAD" }),
        ...switching,
      ],
      send: (body) => change("branch", body, `The branch ${body.name} is made.`),
    });
  }

  /** @param {string} name */
  function switchTo(name) {
    askFor({
      title: `Switch to ${name}`,
      submit: "Switch",
      about: "The files in your checkout change. Git refuses if that would lose an edit.",
      send: () => change("branch", { name, switch: true }, `Your checkout is on ${name}.`),
    });
  }

  /** @param {Api.Remote[]} remotes */
  function fetchFrom(remotes) {
    askFor({
      title: "Fetch",
      submit: "Fetch",
      fields: [
        field.choice(
          "remote",
          "Remote",
          remotes.map((it) => [it.name, `${it.name} (${it.url})`]),
        ),
      ],
      send: (body) => change("fetch", body, `Fetched from ${body.remote}.`),
    });
  }

  /** @param {Api.RefRow & { key: string }} ref */
  function draw({ name, full, kind, head, sha, checked_out }) {
    return h(
      "div.item",
      icon(kind === "tag" ? "tag" : "branch", head ? "info" : "muted"),
      h(
        "div.grow.task-main",
        h("a.cut", { href: checkout.link("history", { rev: full }) }, visible(name)),
        h("div.meta", h("code", sha.slice(0, 7)), h("span", kind)),
      ),
      head
        ? badge("Checked out", "info")
        : h("a.button.small.quiet", { href: checkout.link("compare", { base: "HEAD", head: name }) }, "Compare"),
      !(checked_out || checkout.taskId) &&
        kind === "branch" &&
        button("Switch", () => switchTo(name), { kind: "small" }),
    );
  }

  /** @param {Api.RefsReply} reply */
  function show({ refs: all, remotes, truncated }) {
    const found = all.filter((it) => box.finds(it.name));
    list.setRows(found.sort((a, b) => Number(b.head) - Number(a.head)).map((it) => ({ ...it, key: it.full })));
    return [
      h(
        "div.toolbar",
        box.view(),
        h("span.grow"),
        remotes.length > 0 && button("Fetch", () => fetchFrom(remotes)),
        button("New branch", create, { icon: "plus" }),
      ),
      truncated && notice("warn", `Only the newest ${all.length} are listed.`),
      found.length ? list.view() : empty("branch", "No branch or tag", box.text && "None has that in its name."),
    ];
  }

  return { view: () => loaded(refs, show) };
}
