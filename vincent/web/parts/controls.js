/** Buttons, badges, tabs and the other small things that screens are made of. */

import { h } from "../core/dom.js";
import { ago, label, moment } from "../core/format.js";
import { icon } from "./icons.js";
import { toast } from "./toast.js";

/** @typedef {[value: string, label: string]} Option */

/**
 * Options that show their values.
 * @param {string[]} values
 * @returns {Option[]}
 */
export function asOptions(values) {
  return values.map((it) => [it, it]);
}

/**
 * Options for names from the API, each of which shows as a label.
 * @param {string[]} names
 * @returns {Option[]}
 */
export function labelled(names) {
  return names.map((it) => [it, label(it)]);
}

/**
 * @param {Child} text
 * @param {() => unknown} onclick
 * @param {{ kind?: string, icon?: string, disabled?: boolean, title?: string }} [options]
 */
export function button(text, onclick, { kind, icon: picture, disabled, title } = {}) {
  return h("button.button", { class: kind, onclick, disabled, title }, picture && icon(picture), text);
}

/**
 * @param {string} picture
 * @param {string} name
 * @param {() => unknown} onclick
 */
export function iconButton(picture, name, onclick) {
  return h("button.icon-button", { "aria-label": name, title: name, onclick }, icon(picture));
}

/**
 * The row of a list that fetches older ones.
 * @param {string} text
 * @param {() => unknown} onclick
 */
export function olderButton(text, onclick) {
  return h("div.older", button(text, onclick));
}

/**
 * @param {Child} text
 * @param {string} [tone] `good`, `warn`, `bad`, `info` or `merged`
 * @param {string} [picture]
 */
export function badge(text, tone, picture) {
  return h("span.badge", { class: tone }, picture && icon(picture), text);
}

/**
 * @param {string} name
 * @param {{ href: string, label: Child, current: boolean }[]} links
 */
export function tabs(name, links) {
  const reveal = (/** @type {Element} */ it) =>
    it.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  return h(
    "nav.tabs",
    { "aria-label": name, created: reveal },
    links.map((it) => h("a", { href: it.href, "aria-current": it.current ? "page" : null }, it.label)),
  );
}

/**
 * @param {string} name
 * @param {Option[]} options
 * @param {string} value
 * @param {(value: string) => unknown} choose
 */
export function segments(name, options, value, choose) {
  return h(
    "div.segments",
    { role: "group", "aria-label": name },
    options.map(([it, text]) => h("button", { "aria-pressed": it === value, onclick: () => choose(it) }, text)),
  );
}

/**
 * @param {string} name
 * @param {Option[]} options
 * @param {string} value
 * @param {(value: string) => unknown} choose
 */
export function select(name, options, value, choose) {
  return h(
    "select",
    { "aria-label": name, value, onchange: (/** @type {any} */ event) => choose(event.target.value) },
    options.map(([it, text]) => h("option", { key: it, value: it }, text)),
  );
}

/**
 * @param {Child} text
 * @param {boolean} checked
 * @param {(checked: boolean) => unknown} change
 */
export function checkbox(text, checked, change) {
  const onchange = (/** @type {any} */ event) => change(event.target.checked);
  return h("label.checkbox", h("input", { type: "checkbox", checked, onchange }), h("span", text));
}

/** A box to search with, and the words in it. */
export class SearchBox {
  text = "";

  /**
   * @param {string} name
   * @param {() => unknown} [typed] runs after each change that a person makes
   */
  constructor(name, typed) {
    this.name = name;
    this.typed = typed;
  }

  /** @param {string} text */
  type(text) {
    this.text = text;
    this.typed?.();
  }

  /** @param {string} text */
  finds(text) {
    return text.toLowerCase().includes(this.text.toLowerCase());
  }

  /** @param {Props} [props] */
  view(props) {
    const { name, text } = this;
    const oninput = (/** @type {any} */ event) => this.type(event.target.value);
    const input = h("input", { ...LITERAL, "aria-label": name, placeholder: name, value: text, oninput, ...props });
    return h("div.search", icon("search"), input);
  }
}

/** For an input whose text must arrive as it is typed. */
export const LITERAL = { autocomplete: "off", autocapitalize: "off", autocorrect: "off", spellcheck: "false" };

/**
 * A table of two columns, without the rows that have no value.
 * @param {[string, Child][]} rows
 */
export function facts(rows) {
  const shown = rows.filter(([, value]) => value || value === 0);
  return h(
    "dl.facts",
    shown.map(([name, value]) => [h("dt", name), h("dd", value)]),
  );
}

/**
 * @param {string} name
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(name, headings, rows) {
  const head = headings.map((it) => (it ? h("th", it) : h("td")));
  const cells = (/** @type {Child[]} */ row) => row.map((cell) => h("td", cell));
  const body = rows.map((row) => h("tr", cells(row)));
  const content = h("table", h("thead", h("tr", head)), h("tbody", body));
  return h("div.table", { tabindex: 0, role: "group", "aria-label": name }, content);
}

/**
 * @param {Child} heading
 * @param {...Child} content
 */
export function section(heading, ...content) {
  return h("section.card.section", h("h2", heading), ...content);
}

/**
 * A column of content that scrolls, also by the keyboard.
 * @param {...Child} content
 */
export function scrollingPage(...content) {
  return h("div.scrolls", { tabindex: 0 }, h("div.page", ...content));
}

/** @param {string} timestamp */
export function time(timestamp) {
  return h("time", { datetime: timestamp, title: moment(timestamp) }, ago(timestamp));
}

/**
 * @param {string} href
 * @param {...Child} text
 */
export function externalLink(href, ...text) {
  const isWeb = /^https?:\/\//i.test(href);
  return h("a", { href: isWeb && href, target: "_blank", rel: "noopener noreferrer" }, ...text);
}

/**
 * A command to copy. The clipboard needs https or loopback; elsewhere a tap selects the text.
 * @param {string} text
 */
export function copyable(text) {
  const copy = () =>
    navigator.clipboard.writeText(text).then(
      () => toast("Copied."),
      () => toast("The browser would not copy it. Select the text instead.", "warn"),
    );
  return h("div.copyable.bar", h("code", text), isSecureContext && iconButton("copy", "Copy", copy));
}
