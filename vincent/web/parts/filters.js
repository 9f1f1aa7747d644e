/** Choices that are kept in the address, so that they survive a reload. */

import { changed, parameter, replace } from "../core/address.js";
import { debounced } from "../core/scope.js";
import { SearchBox, select } from "./controls.js";

/**
 * @param {string} name
 * @param {string} key the parameter that holds the choice
 * @param {import("./controls.js").Option[]} options
 */
export function addressSelect(name, key, options) {
  return select(name, options, parameter(key), (value) => replace(changed({ [key]: value })));
}

/**
 * A search box whose words become the parameter `q` once the typing pauses.
 * @param {Scope} scope
 * @param {string} name
 */
export function addressSearch(scope, name) {
  const store = debounced(() => scope.signal.aborted || replace(changed({ q: box.text })));
  const box = new SearchBox(name, store);
  box.text = parameter("q");
  addEventListener("hashchange", () => box.type(parameter("q")), { signal: scope.signal });
  return box;
}

/** @param {Known} known */
export function projectFilter({ projectChoices }) {
  return projectChoices.length > 1 && addressSelect("Project", "project", [["", "All projects"], ...projectChoices]);
}
