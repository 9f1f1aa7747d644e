/** The kinds of field that a form is made from. Each has a key, which names its value, and a label. */

/**
 * @typedef {object} Details
 * @property {string} [hint]
 * @property {string} [placeholder]
 * @property {import("./controls.js").Option[]} [options] a choice's, or the suggestions for a line
 * @property {string | boolean} [value] at first
 * @property {boolean} [required]
 * @property {boolean} [rare] It is folded away under "More options".
 */
/** @typedef {"line" | "code" | "prose" | "script" | "number" | "switch" | "choice"} Type */
/** @typedef {{ key: string, label: string, type: Type } & Details} Field */

/** @type {(type: Type) => (key: string, label: string, details?: Details) => Field} */
const kind = (type) => (key, label, details) => ({ key, label, type, ...details });

export const line = kind("line");
/** One line that must arrive as it is typed. */
export const code = kind("code");
export const prose = kind("prose");
/** Several lines that must arrive as they are typed. */
export const script = kind("script");
export const number = kind("number");
export const toggle = kind("switch");

/** @type {(key: string, label: string, options: import("./controls.js").Option[], details?: Details) => Field} */
export const choice = (key, label, options, details) => ({ key, label, type: "choice", options, ...details });

/**
 * The fields, folded away under "More options".
 * @param {Field[]} fields
 * @returns {Field[]}
 */
export function rare(fields) {
  return fields.map((it) => ({ ...it, rare: true }));
}
