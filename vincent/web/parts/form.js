/** Forms made from a list of fields. What is typed is kept until the daemon has accepted it. */

import { ApiError, requestId } from "../core/api.js";
import { isTouched } from "../core/commands.js";
import { h, redraw } from "../core/dom.js";
import { Sending } from "../core/scope.js";
import * as storage from "../core/storage.js";
import { button, checkbox, LITERAL, select } from "./controls.js";
import { openDialog } from "./dialog.js";
import { drawnFailures, failure, withCode } from "./notices.js";
import { toast } from "./toast.js";

/** @typedef {Record<string, any>} Values */

export class Form {
  sending = new Sending();
  /** @type {Values} What the person has changed. */
  typed;
  #draft;
  #changed;
  #isLocked = false;

  /**
   * @param {string} draft the name under which the form survives a reload; none if it is empty
   * @param {(key: string) => void} [changed]
   */
  constructor(draft, changed = () => {}) {
    this.#draft = draft && `draft.${draft}`;
    this.#changed = changed;
    this.typed = draft ? storage.read(this.#draft, {}) : {};
  }

  /**
   * @param {string} key
   * @param {unknown} value
   */
  set(key, value) {
    Object.assign(this.typed, { [key]: value, requestId: requestId() });
    if (this.#draft) storage.write(this.#draft, this.typed);
    this.#changed(key);
  }

  /**
   * The same until the form is changed, so that sending it again after a lost reply does nothing twice.
   * @returns {string}
   */
  get requestId() {
    return this.typed.requestId ?? "";
  }

  /**
   * Gives whether the request succeeded. Its fields take no typing meanwhile, since they are then cleared.
   * If the form has left the page by the time that it fails, a toast says why.
   * @param {() => Promise<unknown>} request
   */
  async send(request) {
    if (this.sending.isBusy) return false;
    this.#isLocked = true;
    const isSent = await this.sending.run(request).finally(() => {
      this.#isLocked = false;
      redraw();
    });
    const { error } = this.sending;
    if (error) setTimeout(() => drawnFailures.has(error) || toast(error.message, "bad"));
    return isSent;
  }

  /** @param {Values} [kept] */
  clear(kept = {}) {
    this.typed = kept;
    this.sending.error = undefined;
    if (Object.keys(kept).length) storage.write(this.#draft, kept);
    else storage.forget(this.#draft);
  }

  /**
   * The props of a text box that is no field of a list.
   * @param {string} key
   */
  binding(key) {
    return { value: this.typed[key], oninput: (/** @type {any} */ event) => this.set(key, event.target.value) };
  }

  /** @param {Child} text */
  submitButton(text, isReady = true, kind = "primary") {
    return h("button.button.submit", { class: kind, disabled: this.sending.isBusy || !isReady }, text);
  }

  /** @param {Field} field */
  #raw(field) {
    const first = field.value ?? (field.type === "switch" ? false : "");
    const value = this.typed[field.key] ?? first;
    const isOffered = field.type !== "choice" || field.options?.some(([it]) => it === value);
    return isOffered ? value : first || (field.options?.[0]?.[0] ?? "");
  }

  /**
   * The fields' values, where an empty number is undefined.
   * @param {Field[]} fields
   * @returns {Values}
   */
  values(fields) {
    return Object.fromEntries(fields.map((it) => [it.key, parsed(it, this.#raw(it))]));
  }

  /**
   * @param {Field} field
   * @param {Props} [props]
   */
  field(field, props = {}) {
    const { key, label, type, hint, options = [], required, placeholder } = field;
    const value = this.#raw(field);
    const change = (/** @type {unknown} */ it) => this.set(key, it);
    const help = hint && h("small", hint);
    if (type === "switch") return h("div.field.whole", { key }, checkbox([label, help], value, change));
    const isLong = type === "prose" || type === "script";
    const isLiteral = type === "code" || type === "script";
    const list = type !== "choice" && options.length > 0 && `suggestions-${key}`;
    const suggestions = list && options.map(([it]) => h("option", { value: it }));
    const control =
      type === "choice"
        ? select(label, options, value, change)
        : h(isLong ? "textarea" : "input", {
            ...(isLiteral && LITERAL),
            class: isLiteral && "mono",
            "aria-label": label,
            inputmode: type === "number" && "decimal",
            rows: isLong && 4,
            readonly: this.#isLocked,
            oninput: (/** @type {any} */ event) => change(event.target.value),
            ...{ value, required, placeholder, list, ...props },
          });
    return h(
      "label.field",
      { key, class: isLong && "whole" },
      h("span", label),
      control,
      help,
      list && h("datalist", { id: list }, suggestions),
    );
  }

  /**
   * @param {Field[]} fields
   * @param {boolean} [focusesFirst]
   * @returns {Child}
   */
  fields(fields, focusesFirst = false) {
    const common = fields.filter((it) => !it.rare);
    const rare = fields.filter((it) => it.rare);
    const reveal = (/** @type {HTMLDetailsElement} */ it) => {
      it.open = rare.some(({ key, value }) => this.typed[key] && this.typed[key] !== value);
    };
    const focused = focusesFirst && common.find(takesFocus);
    const grid = (/** @type {Field[]} */ some) =>
      h(
        "div.fields",
        some.map((it) => this.field(it, { autofocus: it === focused })),
      );
    return [
      common.length > 0 && grid(common),
      rare.length > 0 && h("details.more", { created: reveal }, h("summary", "More options"), grid(rare)),
    ];
  }
}

/**
 * The props of a `<form>` that Ctrl-Enter sends too.
 * @param {() => unknown} submit
 */
export function submitting(submit) {
  return {
    onsubmit: (/** @type {Event} */ event) => {
      event.preventDefault();
      return submit();
    },
    onkeydown: (/** @type {any} */ event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      if (!event.currentTarget.querySelector(".submit:disabled")) event.currentTarget.requestSubmit();
    },
  };
}

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {string} submit the words on its button
 * @property {(values: Values, form: Form) => Promise<unknown>} send
 * @property {Field[] | ((typed: Values) => Field[])} [fields]
 * @property {string | (() => Child)} [about] what stands above the fields; a text is one paragraph
 * @property {(form: Form) => Child} [below]
 * @property {(form: Form) => boolean} [isReady]
 * @property {string} [draft]
 * @property {boolean} [danger]
 * @property {Scope} [scope] of what the dialog reads, which ends when it closes
 */

/**
 * Asks in a dialog, which stays open until `send` succeeds. Of a draft only the texts are kept, so that a switch
 * such as "force" is never on unasked.
 * @param {Question} question
 */
export function askFor({ title, submit, send, fields = [], about, below, isReady, draft = "", danger, scope }) {
  const form = new Form(draft);
  form.typed = Object.fromEntries(Object.entries(form.typed).filter(([, it]) => typeof it !== "boolean"));
  const offered = () => (typeof fields === "function" ? fields(form.typed) : fields);
  const sendAndClose = async () => {
    if (await form.send(() => send(form.values(offered()), form))) {
      form.clear();
      dialog.close();
    }
  };
  const onkeydown = (/** @type {KeyboardEvent} */ event) => {
    const isPlainEnter = event.key === "Enter" && !(event.repeat || event.ctrlKey || event.metaKey);
    return isPlainEnter && event.target === event.currentTarget && isReady?.(form) !== false && sendAndClose();
  };
  const view = () =>
    h(
      "form",
      submitting(sendAndClose),
      h(
        "div.sheet-body",
        { tabindex: 0, autofocus: !offered().some(takesFocus), onkeydown },
        typeof about === "string" ? h("p", withCode(about)) : about?.(),
        form.fields(offered(), true),
        below?.(form),
      ),
      h(
        "div.sheet-foot",
        failure(form.sending.error),
        button("Not now", () => dialog.close()),
        form.submitButton(submit, isReady?.(form), danger ? "danger" : "primary"),
      ),
    );
  const dialog = openDialog(title, view, { scope });
}

/** @param {Field} field */
function takesFocus({ type, rare }) {
  return !(rare || isTouched() || type === "switch" || type === "choice");
}

/**
 * @param {Field} field
 * @param {any} value
 */
function parsed(field, value) {
  if (field.type !== "number") return typeof value === "string" && field.type !== "script" ? value.trim() : value;
  const text = value.trim().replace(/^[$#]/, "");
  if (text && !/^-?(\d+\.?\d*|\.\d+)$/.test(text)) {
    throw new ApiError(400, `${field.label} must be a number, such as 3 or 2.5, and not “${value}”.`);
  }
  return text ? Number(text) : undefined;
}
