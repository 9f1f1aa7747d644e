/** Choices that are kept in the address, so that they survive a reload. */

import { changed, parameter, replace } from "../core/address.js";
import { select } from "./controls.js";

/**
 * @param {string} name
 * @param {string} key the parameter that holds the choice
 * @param {import("./controls.js").Option[]} options
 */
export function addressSelect(name, key, options) {
  return select(name, options, parameter(key), (value) => replace(changed({ [key]: value })));
}

/** @param {Known} known */
export function projectFilter({ projectChoices }) {
  return projectChoices.length > 1 && addressSelect("Project", "project", [["", "All projects"], ...projectChoices]);
}
