/**
 * What this browser remembers: its token, its preferences, and whatever has been typed but not yet sent.
 * A tab also keeps its own copy of what it writes, so that a second tab cannot replace a draft in the first.
 */

/** Every tab has the same of these. */
const SHARED = ["token", "theme", "notify"];
/** @type {Map<string, string>} What there was no room for, which then lasts until a reload. */
const unsaved = new Map();

/**
 * @template T
 * @param {string} key
 * @param {T} otherwise
 * @returns {T}
 */
export function read(key, otherwise) {
  const text = unsaved.get(key) ?? sessionStorage.getItem(`vincent.${key}`) ?? localStorage.getItem(`vincent.${key}`);
  return text === null ? otherwise : JSON.parse(text);
}

/**
 * @param {string} key
 * @param {unknown} value
 */
export function write(key, value) {
  const text = JSON.stringify(value);
  forget(key);
  try {
    localStorage.setItem(`vincent.${key}`, text);
    if (!SHARED.includes(key)) sessionStorage.setItem(`vincent.${key}`, text);
  } catch {
    unsaved.set(key, text);
  }
}

/** @param {string} key */
export function forget(key) {
  unsaved.delete(key);
  for (const it of [localStorage, sessionStorage]) it.removeItem(`vincent.${key}`);
}
