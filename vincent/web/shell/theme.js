/** Light or dark. The page follows the system unless a person has chosen. */

import * as storage from "../core/storage.js";

export function theme() {
  return storage.read("theme", "");
}

/** @param {string} [chosen] `light`, `dark`, or empty for the system's */
export function applyTheme(chosen = theme()) {
  storage.write("theme", chosen);
  document.documentElement.style.colorScheme = chosen;
}
