/** Searching a repository's branches, commit messages and files. */

import { changed, parameter, replace } from "../../core/address.js";
import { focus } from "../../core/commands.js";
import { h } from "../../core/dom.js";
import { visible } from "../../core/format.js";
import { Current, debounced } from "../../core/scope.js";
import { searchBox, section } from "../../parts/controls.js";
import { marked, occurrences } from "../../parts/marks.js";
import { empty, loaded, notice } from "../../parts/notices.js";
import { commitSummary } from "./history.js";

/** @type {import("./index.js").OpenTab} */
export function search(scope, checkout) {
  let typed = parameter("q");
  /** @type {Current<Resource<Api.SearchReply>>} */
  const current = new Current(scope);
  const searchSoon = debounced(() => scope.signal.aborted || replace(changed({ q: typed })));

  /** @param {Api.SearchReply} reply */
  function show({ refs, commits, lines, truncated }) {
    if (!(refs.length || commits.length || lines.length))
      return empty("search", "Nothing found", "No branch, commit message or file has those words.");
    const line = (/** @type {Api.FoundLine} */ it) =>
      h(
        "a.line",
        { href: checkout.link("files", { path: it.path, line: it.line }) },
        h("span.gutter", h("span", it.line)),
        h("span.code", marked(visible(it.text), occurrences(visible(it.text), parameter("q")))),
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
    const q = parameter("q");
    const found = q.trim() ? current.for(q, (inner) => inner.resource(() => checkout.get("search", { q }))) : undefined;
    const type = (/** @type {string} */ text) => {
      typed = text;
      searchSoon();
    };
    return h(
      "div.scrolls",
      h(
        "div.page",
        searchBox("Search the repository", typed, type, {
          created: (/** @type {HTMLElement} */ it) => q || it.focus(),
        }),
        found
          ? loaded(found, show)
          : empty("search", "Search", "Find words in files, in commit messages, and in the names of branches."),
      ),
    );
  }

  return {
    view,
    commands: () => [{ name: "Search the repository", keys: "/", run: () => focus(".page .search input") }],
  };
}
