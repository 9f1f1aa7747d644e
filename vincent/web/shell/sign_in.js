/** Trades a code for a token: the one in the link that `vincent web` prints, or one that is typed. */

import { get, post, session } from "../core/api.js";
import { h, redraw } from "../core/dom.js";
import { Sending } from "../core/scope.js";
import { submitting } from "../parts/form.js";
import { failure } from "../parts/notices.js";

/** @type {[RegExp, string][]} Each list has first the names that also hold a later one's. */
const BROWSERS = [
  [/Edg/, "Edge"],
  [/Firefox|FxiOS/, "Firefox"],
  [/Chrom|CriOS/, "Chrome"],
  [/Safari/, "Safari"],
];
const SYSTEMS = ["iPhone", "iPad", "Android", "Windows", "Mac", "Linux"];

export class SignIn {
  isRedeeming = false;
  #code = "";
  #sending = new Sending();

  constructor() {
    addEventListener("hashchange", () => this.#takeFromLink());
    this.#takeFromLink();
  }

  async #takeFromLink() {
    if (!location.hash.startsWith("#code=")) return;
    this.#code = location.hash.slice("#code=".length);
    history.replaceState(null, "", "#/");
    this.isRedeeming = true;
    // A browser that is signed in stays the same device. A token that has ended is dropped by this request.
    if (session.token) await get("/web/sessions").catch(() => {});
    if (!session.token) await this.#redeem();
    this.#code = "";
    this.isRedeeming = false;
    redraw();
  }

  #redeem() {
    return this.#sending.run(async () => {
      session.token = (await post("/web/login", { code: this.#code, name: deviceName() })).token;
      this.#code = "";
    });
  }

  view() {
    if (this.isRedeeming) return null;
    document.title = "Sign in · vincent";
    return h(
      "main.sign-in",
      h(
        "form.card",
        submitting(() => this.#redeem()),
        h("img", { src: "icon.svg", alt: "", width: 48, height: 48 }),
        h("h1", "Sign in to vincent"),
        h("p.muted", "Run ", h("code", "vincent web"), " where the daemon runs, and type the code that it shows."),
        h("input", {
          "aria-label": "Code",
          placeholder: "XXXX-XXXX",
          autocomplete: "one-time-code",
          autocapitalize: "characters",
          spellcheck: "false",
          required: true,
          value: this.#code,
          created: (/** @type {HTMLElement} */ it) => it.focus(),
          oninput: (/** @type {any} */ event) => {
            this.#code = event.target.value;
          },
        }),
        failure(this.#sending.error),
        h("button.button.primary", { disabled: this.#sending.isBusy }, "Sign in"),
      ),
    );
  }
}

function deviceName() {
  const agent = navigator.userAgent;
  const browser = BROWSERS.find(([pattern]) => pattern.test(agent))?.[1] ?? "A browser";
  const system = SYSTEMS.find((it) => agent.includes(it));
  return system ? `${browser} on ${system}` : browser;
}
