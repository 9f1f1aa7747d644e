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

/**
 * @param {TaskPage} page
 * @param {() => void} sent
 */
export function messageBox(page, sent) {
  const form = new Form(`message.${page.id}`);

  /** @returns {Command[]} */
  function commands() {
    const name = page.task.pending_input ? "Answer" : "Write to the agent";
    return [{ name, keys: "i", run: () => focus(".message-box :is(.option, input, textarea)") }];
  }

  async function send() {
    const { text } = form.typed;
    const { task } = page;
    const attachments = attachmentIds(form);
    const request = () =>
      task.ask
        ? afterwards(task, post("/ask", { question: text, task_id: task.id, continue: true, attachments }))
        : sendRevision(task, { text, attachments, request_id: form.requestId });
    if (!(await form.send(request))) return;
    // Whatever was typed while it was on its way stays.
    const rest = form.typed.text.startsWith(text) ? form.typed.text.slice(text.length) : form.typed.text;
    form.clear(rest ? { text: rest } : {});
    sent();
  }

  function view() {
    const { task } = page;
    const asked = task.pending_input;
    const canWrite = task.ask ? task.state === "archived" : task.available_actions.includes("revise");
    // A question never takes away what is being written.
    const isInUse = form.typed.text || document.activeElement?.matches(".revision textarea");
    const name = task.ask ? "Ask more" : task.state === "running" ? "Tell the agent something" : "Revise it";
    const props = { "aria-label": "Message to the agent", placeholder: `${name}…`, rows: 1, required: true };
    return h(
      "div.message-box",
      asked && h("div.card.asked", question(task, asked)),
      (isInUse || (canWrite && !asked)) &&
        h(
          "form.card.revision",
          submitting(send),
          failure(form.sending.error),
          h("textarea", { ...props, ...form.binding("text"), ...takingFiles(form) }),
          attachments(form),
          form.submitButton([icon("send"), "Send"], Boolean(form.typed.text?.trim())),
        ),
    );
  }

  return { view, commands };
}
