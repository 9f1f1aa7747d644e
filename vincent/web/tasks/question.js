/** What an agent asks, with its answer in place. The answer names the question, so it can reach no other. */

import { ApiError, given } from "../core/api.js";
import { h } from "../core/dom.js";
import { button } from "../parts/controls.js";
import { Form, submitting } from "../parts/form.js";
import { icon } from "../parts/icons.js";
import { markdown } from "../parts/markdown.js";
import { failure } from "../parts/notices.js";
import { toast } from "../parts/toast.js";
import { act } from "./acting.js";
import { isMeant } from "./actions.js";

/** @type {Map<string, Form>} By the task and the question. */
const forms = new Map();

/**
 * @param {Api.TaskSummary} task
 * @param {Api.PendingInputReply} asked
 */
export function question(task, asked) {
  const key = `answer.${task.id}.${asked.id}`;
  const form = forms.get(key) ?? new Form(key);
  forms.set(key, form);
  const send = async (/** @type {() => object} */ body) => {
    const { requestId: _, ...typed } = form.typed;
    const words = Object.values(typed).flat().join(" ");
    const isSent = await form.send(() => act(task, "answer", { ...body(), input_id: asked.id }));
    // The question is about to leave the screen, and the words with it.
    if (form.sending.error?.status === 409) toast(`${form.sending.error.message}. You had written: ${words}`, "bad");
    if (!isSent) return;
    form.clear();
    forms.delete(key);
    toast(`Task ${task.id} has your answer.`);
  };
  return asked.permission
    ? permission(key, asked.permission, form, send)
    : questions(key, asked.questions ?? [], form, send);
}

/** @typedef {(body: () => object) => Promise<void>} Send */

/**
 * @param {string} key
 * @param {Api.PermissionReply} asked
 * @param {Form} form
 * @param {Send} send
 */
function permission(key, asked, form, send) {
  const message = (form.typed.message ?? "").trim();
  const disabled = form.sending.isBusy;
  return h(
    "form.question.stack",
    { key, ...submitting(() => send(() => ({ allow: false, ...given({ message }) }))) },
    h("p", "The agent asks for permission: ", h("b", asked.tool)),
    h("pre", { tabindex: 0 }, asked.summary),
    failure(form.sending.error),
    h(
      "div.row",
      ownWords(form, "message", "Or tell it what to do instead"),
      button("Allow", () => isMeant() && send(() => ({ allow: true })), {
        kind: "primary",
        disabled: disabled || message !== "",
      }),
      h("button.button", { disabled }, "Deny"),
    ),
  );
}

/**
 * @param {string} key
 * @param {Api.QuestionReply[]} asked
 * @param {Form} form
 * @param {Send} send
 */
function questions(key, asked, form, send) {
  /** @type {(at: number) => string[]} */
  const chosen = (at) => form.typed[`chosen${at}`] ?? [];
  /** @type {(it: Api.QuestionReply, at: number) => [string, string | string[]]} */
  const answer = (it, at) => {
    const parts = [...chosen(at), (form.typed[`words${at}`] ?? "").trim()].filter(Boolean);
    if (!parts.length) throw new ApiError(400, `Choose or write an answer to “${it.text}”.`);
    return [it.text, it.multi_select ? parts : parts.join(". ")];
  };
  /** @type {(it: Api.QuestionReply, at: number, option: string) => Child} */
  const choice = (it, at, option) => {
    const isChosen = chosen(at).includes(option);
    const others = it.multi_select ? chosen(at).filter((other) => other !== option) : [];
    const onclick = () => form.set(`chosen${at}`, isChosen ? others : [...others, option]);
    return h("button.button.option", { "aria-pressed": isChosen, onclick }, isChosen && icon("check"), option);
  };
  return h(
    "form.question.stack",
    { key, ...submitting(() => send(() => ({ answers: Object.fromEntries(asked.map(answer)) }))) },
    asked.map((it, at) => [
      markdown(it.text),
      it.options &&
        h(
          "div.row",
          it.options.map((option) => choice(it, at, option)),
          it.multi_select && h("small", "One or more"),
        ),
      h(
        "div.row",
        ownWords(form, `words${at}`, it.options ? "Or your own words" : "Your answer"),
        at === asked.length - 1 && form.submitButton("Answer"),
      ),
    ]),
    failure(form.sending.error),
  );
}

/**
 * @param {Form} form
 * @param {string} key
 * @param {string} name
 */
function ownWords(form, key, name) {
  return h("input.grow", { "aria-label": name, placeholder: name, ...form.binding(key) });
}
