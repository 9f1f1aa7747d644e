/** The built-in agent's requests to its model: the list, and one in full. */

import { link, parameter } from "../../core/address.js";
import { get } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { moment, price } from "../../core/format.js";
import { badge, facts, scrollingPage, section, time } from "../../parts/controls.js";
import { icon } from "../../parts/icons.js";
import { empty, loaded } from "../../parts/notices.js";
import { listTab } from "./history.js";

const OPAQUE = ["data", "signature", "encrypted_content", "image_url", "url"];
const LONGEST_OPAQUE = 200;
const TELLING = ["content", "text", "output", "name", "arguments"];
const LONGEST_GIST = 120;

/** @type {OpenTaskTab} */
export function requests(scope, page) {
  const path = `tasks/${page.id}/requests`;
  /** @param {Api.RequestSummary} it */
  const draw = (it) =>
    h(
      "div.item",
      h(
        "div.grow",
        h("div.row", h("a", { href: link(path, { request: it.seq }) }, h("b", `Request ${it.seq}`)), outcome(it)),
        h(
          "div.meta",
          h("span", step(it)),
          h("span.cut", `${it.provider}/${it.model}`),
          h("span.cut", it.error || [used(it), it.stop_reason].filter(Boolean).join(", ")),
          time(it.ts),
        ),
      ),
    );
  const none = () => empty("file", "No requests", "Only the built-in agent records what its model is sent.");
  const chosen = () => Number(parameter("request")) || 0;
  const shown = scope.current(chosen, (inner, seq) =>
    seq ? whole(inner, path, seq) : listTab(inner, page, "Requests", () => get(`/${path}`), draw, none),
  );
  return { view: () => shown().view() };
}

/**
 * @param {Scope} scope
 * @param {string} path
 * @param {number} seq
 */
function whole(scope, path, seq) {
  const record = scope.resource(() => get(`/${path}/${seq}`));
  /** @type {Set<string>} The parts that have been opened or closed. */
  const toggled = new Set();

  /** @type {(name: string, value: unknown, startsOpen?: boolean, gist?: string) => Child} */
  function folded(name, value, startsOpen = false, gist = "") {
    const isOpen = startsOpen !== toggled.has(name);
    const toggle = () => toggled.delete(name) || toggled.add(name);
    return h(
      "div.folded",
      h("button.bar", { "aria-expanded": isOpen, onclick: toggle }, icon(isOpen ? "down" : "right"), h("b", name)),
      isOpen ? h("pre", { tabindex: 0 }, outline(value).join("\n")) : gist && h("div.meta", h("span.cut", gist)),
    );
  }

  /** @param {Api.RequestRecord} it */
  function show(it) {
    const { messages, input, tools, system, instructions, ...settings } = it.request.body;
    /** @type {{ role?: string, type?: string }[]} */
    const sent = messages ?? input ?? [];
    return [
      h("div.row", h("a", { href: link(path) }, "All requests")),
      section(
        [`Request ${it.seq}`, outcome(it)],
        facts([
          ["Step", step(it)],
          ["To", h("code", it.request.url)],
          ["At", moment(it.ts)],
          ["Used", used(it)],
          ["Error", it.error],
        ]),
      ),
      section(
        "Sent",
        folded("Settings and headers", { ...settings, headers: it.request.headers }),
        tools && folded("Tools", tools),
        (system ?? instructions) && folded("System prompt", system ?? instructions),
        sent.map((message, at) =>
          folded(`${at + 1}. ${message.role ?? message.type}`, message, at === sent.length - 1, gistOf(message)),
        ),
      ),
      it.status > 0 &&
        section(
          `Received (HTTP ${it.status})`,
          folded("Headers", it.response.headers),
          folded("Body", it.response.body, true),
        ),
    ];
  }

  return { view: () => scrollingPage(loaded(record, show)) };
}

/**
 * The start of a message: its words, and the tools that it calls.
 * @param {unknown} value
 * @returns {string}
 */
function gistOf(value) {
  if (value === null || typeof value !== "object") return "";
  const parts = Object.entries(value).map(([key, item]) =>
    typeof item === "string" && TELLING.includes(key) ? item : gistOf(item),
  );
  return parts.join(" ").trim().slice(0, LONGEST_GIST);
}

/**
 * JSON as indented lines, in which a text has its own line breaks.
 * @param {unknown} value
 * @returns {string[]}
 */
function outline(value, indent = "") {
  if (value === null || typeof value !== "object") return `${value}`.split("\n").map((line) => indent + line);
  return Object.entries(value).flatMap(([key, item]) => {
    const name = `${indent}${Array.isArray(value) ? Number(key) + 1 : key}:`;
    const text = typeof item === "object" && item !== null ? undefined : `${item}`;
    if (text && text.length > LONGEST_OPAQUE && OPAQUE.includes(key)) return `${name} (${text.length} characters)`;
    return text === undefined || text.includes("\n") ? [name, ...outline(item, `${indent}  `)] : `${name} ${text}`;
  });
}

/** @param {Api.RequestSummary} it */
function outcome(it) {
  return badge(it.outcome, it.outcome === "completed" ? "good" : it.outcome === "failed" ? "bad" : "warn");
}

/** @param {Api.RequestSummary} it */
function step(it) {
  return `${it.step_id.replace(/^__/, "")}${it.seat === "summariser" ? " (summary)" : ""}`;
}

/** @param {Api.RequestSummary} it */
function used({ usage }) {
  if (!usage) return "";
  const fresh = usage.input_tokens + usage.cache_write_tokens;
  const counts = [`${fresh} in`, `${usage.cache_read_tokens} cached`, `${usage.output_tokens} out`];
  return [...counts, price(usage.cost_usd)].filter(Boolean).join(", ");
}
