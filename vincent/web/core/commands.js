/** What can be done from the keyboard and the palette. */

/**
 * @typedef {object} Command
 * @property {string} name
 * @property {() => unknown} run
 * @property {string} [keys] as `KeyboardEvent.key` has them, with spaces between; `Space` is the space bar
 * @property {string} [hint]
 * @property {string} [alias] its name in the CLI, by which the palette finds it too
 * @property {boolean} [moves] It only moves about, so it repeats while held, and the palette leaves it out.
 */

/**
 * @typedef {object} Screen
 * @property {() => string} title
 * @property {() => Child} view
 * @property {() => Command[]} [commands]
 */

/**
 * The first command with the key, unless the key belongs to the browser or to the focused control.
 * @param {KeyboardEvent} event
 * @param {() => Command[]} offered
 */
export function commandFor(event, offered) {
  const target = /** @type {Element} */ (event.target);
  const key = event.key === " " ? "Space" : event.key;
  const isTyping = isTextField(target) || target.matches("select");
  const isPressing = ["Enter", "Space"].includes(key) && target.matches("a, button, summary, input");
  const isChord = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  const isScrolling = ["ArrowLeft", "ArrowRight"].includes(key) && target.scrollWidth > target.clientWidth;
  if (isTyping || isPressing || isScrolling || isChord || event.defaultPrevented) return undefined;
  const found = offered().find((it) => it.keys?.split(" ").includes(key));
  return event.repeat && !found?.moves ? undefined : found;
}

/**
 * @param {EventTarget | null} target
 * @returns {target is HTMLInputElement}
 */
export function isTextField(target) {
  return target instanceof Element && target.matches("input:not([type=checkbox]), textarea");
}

/**
 * The commands that move through a list.
 * @param {(by: number) => void} move
 * @returns {Command[]}
 */
export function movement(move) {
  return [
    { name: "Down", keys: "j ArrowDown", moves: true, run: () => move(1) },
    { name: "Up", keys: "k ArrowUp", moves: true, run: () => move(-1) },
  ];
}

/** @param {string} selector */
export function focus(selector) {
  /** @type {HTMLElement | null} */ (document.querySelector(selector))?.focus();
}

export function isTouched() {
  return matchMedia("(pointer: coarse)").matches;
}

export function isNarrow() {
  return matchMedia("(max-width: 800px)").matches;
}
