/**
 * Describes the page as a tree of plain objects, and makes the document match it.
 * A string only ever becomes a text node or an attribute's value, so no text can be read as markup.
 */

/** @typedef {View | string | number | boolean | null | undefined | Children} Child */
/** @typedef {Child[]} Children */
/** @typedef {Record<string, any>} Props */

const SVG_TAGS = new Set(["svg", "path", "circle", "line"]);
const SAFE_ADDRESS = /^(#|https?:\/\/|blob:|icon\.svg$)/i;
/** Set as properties, and only when the view's value changes, so that a redraw leaves typing alone. */
const PROPERTIES = new Set(["value", "checked", "open"]);
const NOT_ATTRIBUTES = new Set(["key", "created", "drawn"]);

class View {
  /** @type {any} */
  node;

  /**
   * @param {string} tag
   * @param {Props} props
   * @param {Map<string, View>} children by their keys, in order
   */
  constructor(tag, props, children) {
    this.tag = tag;
    this.props = props;
    this.children = children;
  }
}

/**
 * An element, such as `h("a.button", { href }, "Open")`. Besides attributes and `on…` handlers, the props may
 * have a `key` that names it in a list, `created`, and `drawn`, which runs after each redraw.
 * @param {string} selector
 * @param {Props | Child} [first]
 * @param {...Child} rest
 */
export function h(selector, first, ...rest) {
  const [tag = "div", ...classes] = selector.split(".");
  const hasProps = first?.constructor === Object;
  const props = hasProps ? { .../** @type {Props} */ (first) } : {};
  props.class = [...classes, props.class].flat().filter(Boolean).join(" ") || undefined;
  if (tag === "button" && props.onclick) props.type = "button"; // It would otherwise send any form that it is in.
  const children = hasProps ? rest : [/** @type {Child} */ (first), ...rest];
  return new View(tag, props, keyed(children, "", new Map()));
}

/**
 * Names each child by its place, counting the absent ones, so that one that appears moves no other.
 * @param {Children} children
 * @param {string} prefix
 * @param {Map<string, View>} into
 */
function keyed(children, prefix, into) {
  children.forEach((child, index) => {
    if (Array.isArray(child)) {
      keyed(child, `${prefix}${index}.`, into);
    } else if (child instanceof View) {
      const key = `${prefix}${child.tag}:${child.props.key ?? `@${index}`}`;
      into.set(into.has(key) ? `${key}@${index}` : key, child);
    } else if (typeof child === "number" || (typeof child === "string" && child !== "")) {
      into.set(prefix + index, new View("#text", { text: String(child) }, new Map()));
    }
  });
  return into;
}

/** @type {(() => void)[]} */
let afterDrawing = [];
let draw = () => {};
let isDue = false;

/**
 * @param {HTMLElement} root
 * @param {() => Child} view
 */
export function mount(root, view) {
  let shown = new Map();
  draw = () => {
    isDue = false;
    const next = keyed([view()], "", new Map());
    patchChildren(root, shown, next);
    shown = next;
    const due = afterDrawing;
    afterDrawing = [];
    for (const work of due) work();
  };
  redraw();
}

/** Draws the page again, once the code that is running has finished. Every handler does this by itself. */
export function redraw() {
  if (!isDue) queueMicrotask(() => draw());
  isDue = true;
}

/** @param {() => void} work */
export function afterRedraw(work) {
  afterDrawing.push(work);
  redraw();
}

/**
 * @param {Element} parent
 * @param {Map<string, View>} before
 * @param {Map<string, View>} after
 */
function patchChildren(parent, before, after) {
  for (const [key, old] of before) {
    if (!after.has(key)) old.node.remove();
  }
  let place = parent.firstChild;
  for (const [key, view] of after) {
    const node = patch(before.get(key), view);
    // Moving the focused element would blur it. Its neighbours move around it instead.
    if (node === place || (node.parentNode === parent && node.contains(document.activeElement))) {
      place = node.nextSibling;
    } else {
      parent.insertBefore(node, place);
    }
  }
}

/**
 * @param {View | undefined} old
 * @param {View} view
 * @returns {ChildNode}
 */
function patch(old, view) {
  if (old === view) return view.node;
  const { tag, props } = view;
  if (tag === "#text") {
    view.node = old?.node ?? document.createTextNode("");
    if (old?.props.text !== props.text) view.node.data = props.text;
    return view.node;
  }
  const node = old?.node ?? create(tag);
  view.node = node;
  patchChildren(node, old?.children ?? new Map(), view.children);
  for (const name of Object.keys({ ...old?.props, ...props })) {
    if (old?.props[name] !== props[name] || (name === "value" && tag === "select") || name === "checked") {
      set(node, name, props[name]);
    }
  }
  if (!old && props.created) afterDrawing.push(() => props.created(node));
  if (props.drawn) afterDrawing.push(() => props.drawn(node));
  return node;
}

/** @param {string} tag */
function create(tag) {
  return SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
}

/**
 * @param {any} node
 * @param {string} name
 * @param {any} value
 */
function set(node, name, value) {
  if (NOT_ATTRIBUTES.has(name)) return;
  if (name.startsWith("on")) {
    node[name] = value ? handler(value) : null;
  } else if (name === "style") {
    for (const [property, it] of Object.entries(value ?? {})) node.style.setProperty(property, it);
  } else if (PROPERTIES.has(name)) {
    if (node[name] !== (value ?? "")) node[name] = value ?? "";
  } else if (value === undefined || value === null || (value === false && !name.startsWith("aria-"))) {
    node.removeAttribute(name);
  } else if ((name === "href" || name === "src") && !SAFE_ADDRESS.test(value)) {
    node.removeAttribute(name);
  } else {
    node.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : value);
  }
}

/** @param {(event: any) => unknown} work */
export function handler(work) {
  return (/** @type {Event} */ event) => {
    const result = work(event);
    redraw();
    if (result instanceof Promise) result.finally(redraw);
  };
}
