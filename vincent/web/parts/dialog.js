/** Modal dialogs, which are sheets on a phone. */

import { h, redraw } from "../core/dom.js";
import { Scope } from "../core/scope.js";
import { iconButton } from "./controls.js";

/** @typedef {{ title: string, scope: Scope, content: () => Child, kind?: string, key: number, element?: HTMLDialogElement }} Dialog */

/** @type {Set<Dialog>} */
const shown = new Set();
let opened = 0;

/**
 * Gives the dialog's scope, which lasts as long as the dialog: closing either closes the other.
 * @param {string} title
 * @param {() => Child} content
 * @param {{ kind?: string, scope?: Scope }} [options]
 */
export function openDialog(title, content, { kind, scope = new Scope() } = {}) {
  /** @type {Dialog} */
  const dialog = { title, scope, content, kind, key: opened++ };
  shown.add(dialog);
  scope.onClose(() => {
    dialog.element?.close(); // Unlike its removal, this gives the focus back.
    shown.delete(dialog);
    redraw();
  });
  redraw();
  return scope;
}

export function hasDialog() {
  return shown.size > 0;
}

export function closeDialogs() {
  for (const it of shown) it.scope.close();
}

export function dialogs() {
  return [...shown].map((dialog) =>
    h(
      "dialog",
      {
        key: dialog.key,
        class: dialog.kind,
        "aria-label": dialog.title,
        created: (/** @type {HTMLDialogElement} */ element) => {
          dialog.element = element;
          element.showModal();
        },
        onclose: () => dialog.scope.close(),
        onmousedown: (/** @type {Event} */ event) => event.target === dialog.element && dialog.scope.close(),
      },
      h(
        "div.sheet",
        { tabindex: -1 },
        h(
          "div.sheet-head.bar",
          h("h2", dialog.title),
          iconButton("close", "Close", () => dialog.scope.close()),
        ),
        dialog.content(),
      ),
    ),
  );
}
