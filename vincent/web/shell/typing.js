/** Notices a field that leaves the page while a person types in it, so that their next letters run no command. */

import { isTextField } from "../core/commands.js";
import { toast } from "../parts/toast.js";

export class Typing {
  /** @type {HTMLInputElement | undefined} */
  #field;
  #isTold = false;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    addEventListener("keydown", (event) => this.#press(event), { signal, capture: true });
    addEventListener("pointerdown", () => this.#follow(undefined), { signal, capture: true });
  }

  /** It stays so until Escape, a click, or typing in another field. */
  get isInterrupted() {
    return this.#field?.isConnected === false;
  }

  /** Shows the words of a field that has gone, once. */
  tellIfInterrupted() {
    if (!this.isInterrupted || this.#isTold) return;
    this.#isTold = true;
    const words = this.#field?.value.trim();
    const kept = words ? ` It held: ${words}` : "";
    toast(`The field that you were typing in has gone. Press Escape to use the keys again.${kept}`, "warn");
  }

  /** @param {KeyboardEvent} event */
  #press({ key, target, ctrlKey, metaKey }) {
    const sends = key === "Enter" && (ctrlKey || metaKey || !(target instanceof HTMLTextAreaElement));
    if (isTextField(target)) this.#follow(sends || key === "Tab" || key === "Escape" ? undefined : target);
    else if (key === "Escape") this.#follow(undefined);
  }

  /** @param {HTMLInputElement | undefined} field */
  #follow(field) {
    this.#field = field;
    this.#isTold = false;
  }
}
