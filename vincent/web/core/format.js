/** Times, money and counts, as short as a glance needs. */

/** @type {[number, string][]} */
const UNITS = [
  [86400, "d"],
  [3600, "h"],
  [60, "m"],
  [1, "s"],
];
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const dated = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {number} milliseconds */
export function duration(milliseconds) {
  const seconds = Math.max(milliseconds, 0) / 1000;
  if (seconds < 10) return `${Number(seconds.toFixed(1))}s`;
  const first = UNITS.findIndex(([size]) => seconds >= size);
  const [[size, unit], smaller] = UNITS.slice(first);
  const rest = smaller ? String(Math.floor((seconds % size) / smaller[0])).padStart(2, "0") + smaller[1] : "";
  return `${Math.floor(seconds / size)}${unit}${rest}`;
}

/** @param {string} timestamp */
export function ago(timestamp) {
  const seconds = (Date.now() - Date.parse(timestamp)) / 1000;
  const [size, unit] = UNITS.find(([it]) => seconds >= it) ?? [1, "s"];
  if (unit === "s") return "just now";
  return seconds > 60 * 86400 ? timestamp.slice(0, 10) : `${Math.floor(seconds / size)}${unit} ago`;
}

/** @param {string} timestamp */
export function moment(timestamp) {
  const time = Date.parse(timestamp);
  return Number.isNaN(time) ? timestamp : dated.format(time);
}

/**
 * Dollars. `partial` says that some use has no price, and such use is never shown as free.
 * @param {number | null} usd
 * @param {boolean} [partial]
 */
export function price(usd, partial = false) {
  if (usd === null || (partial && !usd)) return partial ? "unpriced" : "";
  const amount = usd && usd < 0.001 ? "<$0.001" : `$${usd.toFixed(usd >= 0.1 || !usd ? 2 : 3)}`;
  return partial ? `${amount}+` : amount;
}

/** @param {{ input_tokens: number, output_tokens: number }} used */
export function tokens({ input_tokens, output_tokens }) {
  return input_tokens || output_tokens
    ? `${compact.format(input_tokens)} in, ${compact.format(output_tokens)} out`
    : "";
}

/** @param {number} count */
export function bytes(count) {
  const power = Math.min(Math.floor(Math.log2(Math.max(count, 1)) / 10), 4);
  return `${Number((count / 1024 ** power).toFixed(1))} ${["B", "KB", "MB", "GB", "TB"][power]}`;
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {string[]} names */
export function firstFew(names, most = 5) {
  return names.slice(0, most).join(", ") + (names.length > most ? ` and ${names.length - most} more` : "");
}

/**
 * A name from the API, such as `tests_changed`, as a label.
 * @param {string} name
 */
export function label(name) {
  return capitalized(name.replaceAll("_", " ").trim());
}

/** @param {string} text */
export function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/**
 * A text as a title of at most `longest` characters, and the rest. If the title is cut, the rest is all of it.
 * @param {string} text
 * @param {number} longest
 */
export function titleAndRest(text, longest) {
  const [first = "", ...rest] = text.trim().split("\n");
  const characters = [...first.trim()];
  if (characters.length <= longest) return { title: first.trim(), rest: rest.join("\n").trim() };
  return { title: `${characters.slice(0, longest - 1).join("")}…`, rest: text.trim() };
}

/**
 * The text from which `titleAndRest` made these.
 * @param {string} title
 * @param {string} rest
 */
export function wholeText(title, rest) {
  const isCut = title.endsWith("…") && rest.startsWith(title.slice(0, -1));
  return isCut ? rest : `${title}\n\n${rest}`.trim();
}

/**
 * A text that may be a file's name, with its control and direction characters spelled out.
 * @param {string} text
 */
export function visible(text) {
  return text.replace(
    /(?!\t)[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu,
    (it) => `‹U+${it.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}›`,
  );
}
