/** Modal dialogs, which are sheets on a phone. */

import { h, redraw } from "../core/dom.js";
import { Scope } from "../core/scope.js";
import { iconButton } from "./controls.js";

/** @typedef {{ title: string, scope: Scope, content: () => Child, kind: string, key: number, element?: HTMLDialogElement }} Dialog */

/** @type {Set<Dialog>} */
const shown = new Set();
let opened = 0;

/**
 * `build` gives the dialog's view. Closing the scope that it is handed closes the dialog.
 * @param {string} title
 * @param {(scope: Scope) => () => Child} build
 * @param {string} [kind]
 */
export function openDialog(title, build, kind = "") {
  const scope = new Scope();
  /** @type {Dialog} */
  const dialog = { title, scope, content: build(scope), kind, key: opened++ };
  shown.add(dialog);
  scope.onClose(() => {
    dialog.element?.close(); // Unlike its removal, this gives the focus back.
    shown.delete(dialog);
    redraw();
  });
  redraw();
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
          "div.sheet-head",
          h("h2", dialog.title),
          iconButton("close", "Close", () => dialog.scope.close()),
        ),
        dialog.content(),
      ),
    ),
  );
}
