/** What this browser remembers: its token, its preferences, and whatever has been typed but not yet sent. */

/** @type {Map<string, string>} What `localStorage` had no room for, which then lasts until a reload. */
const unsaved = new Map();

/**
 * @template T
 * @param {string} key
 * @param {T} otherwise
 * @returns {T}
 */
export function read(key, otherwise) {
  const text = unsaved.get(key) ?? localStorage.getItem(`vincent.${key}`);
  return text === null ? otherwise : JSON.parse(text);
}

/**
 * @param {string} key
 * @param {unknown} value
 */
export function write(key, value) {
  forget(key);
  try {
    localStorage.setItem(`vincent.${key}`, JSON.stringify(value));
  } catch {
    unsaved.set(key, JSON.stringify(value));
  }
}

/** @param {string} key */
export function forget(key) {
  unsaved.delete(key);
  localStorage.removeItem(`vincent.${key}`);
}
