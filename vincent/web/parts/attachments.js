/** Files for an agent to read. Each is uploaded when it is chosen, and kept in its form's draft. */

import { send } from "../core/api.js";
import { h } from "../core/dom.js";
import { bytes } from "../core/format.js";
import { iconButton } from "./controls.js";
import { icon } from "./icons.js";
import { toast } from "./toast.js";

/** @typedef {import("./form.js").Form} Form */

/**
 * @param {Form} form
 * @returns {Api.UploadReply[]}
 */
function uploads(form) {
  return form.typed.attachments ?? [];
}

/** @param {Form} form */
export function attachmentIds(form) {
  return uploads(form).map((it) => it.id);
}

/**
 * The form is busy meanwhile, so that it cannot be sent without them.
 * @param {Form} form
 * @param {File[]} files
 */
function upload(form, files) {
  if (form.sending.isBusy) return toast("Wait for what is being sent, and attach these again.", "warn");
  return form.sending.run(async () => {
    for (const file of files) {
      const made = await send("POST", "/attachments", { query: { name: file.name }, body: file });
      form.set("attachments", [...uploads(form), made]);
    }
  });
}

/**
 * The props of a text box that takes pasted and dropped files.
 * @param {Form} form
 */
export function takingFiles(form) {
  const take = (/** @type {any} */ event) => {
    const files = [...(event.clipboardData ?? event.dataTransfer).files];
    if (!files.length) return undefined;
    event.preventDefault();
    return upload(form, files);
  };
  return { onpaste: take, ondrop: take };
}

/** @param {Form} form */
export function attachments(form) {
  const onchange = (/** @type {any} */ event) => {
    const files = [...event.target.files];
    event.target.value = "";
    return upload(form, files);
  };
  const remove = (/** @type {string} */ id) =>
    form.set(
      "attachments",
      uploads(form).filter((it) => it.id !== id),
    );
  return h(
    "div.row",
    h("label.button.quiet", icon("attach"), "Attach", h("input.unseen", { type: "file", multiple: true, onchange })),
    uploads(form).map((it) =>
      h(
        "span.chip",
        { key: it.id },
        `${it.name} · ${bytes(it.bytes)}`,
        iconButton("close", `Remove ${it.name}`, () => remove(it.id)),
      ),
    ),
  );
}
