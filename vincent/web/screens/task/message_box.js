/** The one box under a conversation. It answers the agent if that asks something, and otherwise revises. */

import { post } from "../../core/api.js";
import { focus } from "../../core/commands.js";
import { h } from "../../core/dom.js";
import { attachmentIds, attachments, takingFiles } from "../../parts/attachments.js";
import { Form, submitting } from "../../parts/form.js";
import { icon } from "../../parts/icons.js";
import { failure } from "../../parts/notices.js";
import { afterwards } from "../../tasks/acting.js";
import { question } from "../../tasks/question.js";
import { sendRevision } from "../../tasks/revise.js";

export class MessageBox {
  #page;
  #sent;
  #form;

  /**
   * @param {TaskPage} page
   * @param {() => void} sent
   */
  constructor(page, sent) {
    this.#page = page;
    this.#sent = sent;
    this.#form = new Form(`message.${page.id}`);
  }

  /** @returns {Command[]} */
  commands() {
    const name = this.#page.task.pending_input ? "Answer" : "Write to the agent";
    return [{ name, keys: "i", run: () => focus(".message-box :is(.option, input, textarea)") }];
  }

  async #send() {
    const form = this.#form;
    const { text } = form.typed;
    const { task } = this.#page;
    const attachments = attachmentIds(form);
    const send = () =>
      task.ask
        ? afterwards(task, post("/ask", { question: text, task_id: task.id, continue: true, attachments }))
        : sendRevision(task, { text, attachments, request_id: form.requestId });
    if (!(await form.send(send))) return;
    // Whatever was typed while it was on its way stays.
    const rest = form.typed.text.startsWith(text) ? form.typed.text.slice(text.length) : form.typed.text;
    form.clear(rest ? { text: rest } : {});
    this.#sent();
  }

  view() {
    const { task } = this.#page;
    const { typed, sending } = this.#form;
    const asked = task.pending_input;
    const canWrite = task.ask ? task.state === "archived" : task.available_actions.includes("revise");
    // A question never takes away what is being written.
    const isInUse = typed.text || document.activeElement?.matches(".revision textarea");
    const name = task.ask ? "Ask more" : task.state === "running" ? "Tell the agent something" : "Revise it";
    return h(
      "div.message-box",
      asked && h("div.card.asked", question(task, asked)),
      (isInUse || (canWrite && !asked)) &&
        h(
          "form.card.revision",
          submitting(() => this.#send()),
          failure(sending.error),
          h("textarea", {
            "aria-label": "Message to the agent",
            placeholder: `${name}…`,
            rows: 1,
            required: true,
            value: typed.text,
            oninput: (/** @type {any} */ event) => this.#form.set("text", event.target.value),
            ...takingFiles(this.#form),
          }),
          attachments(this.#form),
          h("button.button.primary.submit", { disabled: sending.isBusy || !typed.text?.trim() }, icon("send"), "Send"),
        ),
    );
  }
}
