/** Searching a repository's branches, commit messages and files. */

import { parameter } from "../../core/address.js";
import { focus } from "../../core/commands.js";
import { h } from "../../core/dom.js";
import { visible } from "../../core/format.js";
import { section } from "../../parts/controls.js";
import { addressSearch } from "../../parts/filters.js";
import { marked, occurrences } from "../../parts/marks.js";
import { empty, loaded, notice } from "../../parts/notices.js";
import { commitSummary } from "./history.js";

/** @type {import("./index.js").OpenTab} */
export function search(scope, checkout) {
  const box = addressSearch(scope, "Search the repository");
  const words = () => parameter("q");
  const found = scope.current(words, (inner, q) => inner.resource(() => checkout.get("search", { q })));

  /** @param {Api.SearchReply} reply */
  function show({ refs, commits, lines, truncated }) {
    if (!(refs.length || commits.length || lines.length))
      return empty("search", "Nothing found", "No branch, commit message or file has those words.");
    const line = (/** @type {Api.FoundLine} */ it) =>
      h(
        "a.line.entry",
        { href: checkout.link("files", { path: it.path, line: it.line }) },
        h("span.gutter", h("span", it.line)),
        h("span.code", marked(visible(it.text), occurrences(visible(it.text), words()))),
      );
    return [
      truncated && notice("", "There are more matches than these. More words narrow them down."),
      [...Map.groupBy(lines, (it) => it.path)].map(([path, found]) =>
        h("div.card.hits", h("b", visible(path)), found.map(line)),
      ),
      commits.length > 0 &&
        section(
          "Commits",
          commits.map((it) => commitSummary(checkout, it)),
        ),
      refs.length > 0 &&
        section(
          "Branches and tags",
          refs.map((it) => h("a", { href: checkout.link("history", { rev: it.full }) }, visible(it.name))),
        ),
    ];
  }

  function view() {
    const created = (/** @type {HTMLElement} */ it) => words() || it.focus();
    const results = words().trim()
      ? loaded(found(), show)
      : empty("search", "Search", "Find words in files, in commit messages, and in the names of branches.");
    return h("div.scrolls", h("div.page", box.view({ created }), results));
  }

  return { view, commands: () => [{ name: box.name, keys: "/", run: () => focus(".page .search input") }] };
}
