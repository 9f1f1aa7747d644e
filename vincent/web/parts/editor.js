/** Edits a YAML file: it is validated as it is typed, and not saved if the file has changed meanwhile. */

import { h } from "../core/dom.js";
import { debounced } from "../core/scope.js";
import { badge, button, LITERAL } from "./controls.js";
import { askFor, Form, submitting } from "./form.js";
import { icon } from "./icons.js";
import { failure, loaded, notice, withCode } from "./notices.js";
import { toast } from "./toast.js";

export class Editor {
  #form;
  #options;
  #validateSoon = debounced(() => this.validation.refresh());

  /**
   * @param {Scope} scope
   * @param {object} options
   * @param {string} options.name what is edited, which also names its draft
   * @param {() => Promise<Api.EditedFile>} options.read
   * @param {(text: string) => Promise<Api.ValidationReply>} options.validate
   * @param {(text: string, version: string) => Promise<unknown>} options.save
   * @param {(event: Api.EventReply) => boolean} [options.changes]
   * @param {string} [options.draft]
   */
  constructor(scope, options) {
    this.#options = options;
    this.#form = new Form(`file.${options.draft ?? options.name}`);
    this.file = scope.resource(options.read, options.changes, this.#validateSoon);
    this.validation = scope.resource(async () => (this.file.value ? options.validate(this.text) : undefined));
  }

  /** @returns {string} */
  get text() {
    return this.#form.typed.text ?? this.file.value?.text ?? "";
  }

  /** @param {string} text */
  #type(text) {
    // The version is that of the text which the edit began from.
    this.#form.set("version", this.#form.typed.version ?? this.file.value?.version);
    this.#form.set("text", text);
    this.#validateSoon();
  }

  /** @param {string} [version] */
  async #save(version = this.#form.typed.version ?? this.file.value?.version) {
    const text = this.text;
    const isSaved = await this.#form.send(() => this.file.write(() => this.#options.save(text, version)));
    if (!isSaved) return;
    if (text === this.text) this.#form.clear();
    else this.#form.set("version", this.file.value?.version);
    toast("Saved.");
  }

  #discard() {
    askFor({
      title: "Discard your edits?",
      submit: "Discard",
      danger: true,
      about: "The text goes back to what the file has now.",
      send: async () => {
        this.#form.clear();
        await this.file.refresh();
      },
    });
  }

  view() {
    return loaded(this.file, (file) => {
      const { typed, sending } = this.#form;
      const isEdited = this.text !== file.text;
      const isOutdated = isEdited && typed.version !== file.version;
      const { errors = [], warnings = [], valid } = this.validation.value ?? {};
      const count = this.text.split("\n").length;
      return h(
        "form.editor.card",
        submitting(() => this.#save()),
        h(
          "div.editor-head.bar",
          h("code.cut.grow", { title: file.path }, file.path || "Not saved in a file yet"),
          valid !== undefined && badge(valid ? "Valid" : "Invalid", valid ? "good" : "bad"),
          isEdited && button("Discard", () => this.#discard(), { kind: "quiet" }),
          this.#form.submitButton("Save", isEdited || file.version === ""),
        ),
        !(isOutdated && sending.error?.details.reason === "stale_version") &&
          failure(sending.error ?? this.validation.error),
        isOutdated &&
          notice(
            "warn",
            "The file has changed since you began to edit it, so your text is not saved over it. ",
            h("details", h("summary", "What the file has now"), h("pre", file.text)),
            button("Replace it with mine", () => this.#save(file.version)),
          ),
        h(
          "div.editor-text",
          { style: { "--lines": count } },
          errors.slice(0, 50).map((it) => it.line && h("div.editor-fault", { style: { "--at": it.line - 1 } })),
          h("pre", { "aria-hidden": true }, Array.from({ length: count }, (_, at) => at + 1).join("\n")),
          h("textarea", {
            ...LITERAL,
            "aria-label": `The text of ${this.#options.name}`,
            wrap: "off",
            value: this.text,
            oninput: (/** @type {any} */ event) => this.#type(event.target.value),
          }),
        ),
        h(
          "div.problems",
          { role: "status" },
          errors.slice(0, 50).map((it) => this.#problem(it, "bad")),
          warnings.slice(0, 50).map((it) => this.#problem(it, "warn")),
        ),
      );
    });
  }

  /**
   * @param {Api.ProblemReply} problem
   * @param {string} tone
   */
  #problem({ line, path, message }, tone) {
    const goThere = () => {
      const area = /** @type {HTMLTextAreaElement} */ (document.querySelector(".editor textarea"));
      const end = this.text.split("\n", line).join("\n").length;
      area.setSelectionRange(end, end);
      area.focus();
    };
    return h(
      "button",
      { onclick: goThere },
      icon(tone === "bad" ? "failed" : "warning", tone),
      h("span", line && h("b", `Line ${line}: `), path && `${path}: `, withCode(message)),
    );
  }
}
