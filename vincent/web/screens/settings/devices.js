/** The browsers that are signed in, and this one's own preferences. */

import { get, post, send, session } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { ago } from "../../core/format.js";
import { badge, button, checkbox, copyable, labelled, section, segments } from "../../parts/controls.js";
import { openDialog } from "../../parts/dialog.js";
import { askFor } from "../../parts/form.js";
import { icon } from "../../parts/icons.js";
import { loaded, withCode } from "../../parts/notices.js";
import { reporting, toast } from "../../parts/toast.js";
import { canNotify, isNotifying, setNotifying } from "../../shell/notifications.js";
import { applyTheme, theme } from "../../shell/theme.js";

/** @type {import("./index.js").OpenTab} */
export function devices(scope) {
  /** @type {Resource<Api.SessionList>} */
  const sessions = scope.resource(() => get("/web/sessions"));

  /** @param {Api.SessionReply} it */
  function revoke({ id, name, current }) {
    askFor({
      title: `Revoke ${current ? "this browser" : name}?`,
      submit: "Revoke",
      danger: true,
      about:
        "It is signed out at once. To sign in again, it needs a new code from `vincent web` or from another device.",
      send: async () => {
        await send("DELETE", `/web/sessions/${id}`);
        if (current) session.token = "";
        else await sessions.refresh();
      },
    });
  }

  async function addDevice() {
    /** @type {Api.CodeReply} */
    const { code, url } = await post("/web/codes");
    const view = () =>
      h(
        "div.sheet-body",
        h("p", "Open this page there, and type this code. It works once, for five minutes."),
        h("p.big-code", code),
        h("p", "Or open this link there:"),
        copyable(url),
      );
    openDialog("Sign in another device", view).onClose(() => sessions.refresh());
  }

  /** @param {Api.SessionReply} it */
  const device = (it) =>
    h(
      "div.row",
      { key: it.id },
      icon("device", "muted"),
      h(
        "div.grow",
        h("b", it.name),
        " ",
        it.current && badge("This browser", "info"),
        h("div.muted", `Signed in ${ago(it.created_at)}, last used ${ago(it.used_at)}`),
      ),
      button("Revoke", () => revoke(it), { kind: "small" }),
    );

  const view = () => [
    section(
      ["Signed in", button("Sign in another device", () => reporting(addDevice), { kind: "small" })],
      loaded(sessions, (it) => it.sessions.map(device)),
    ),
    section(
      "This browser",
      h("div.row", segments("Theme", [["", "System"], ...labelled(["light", "dark"])], theme(), applyTheme)),
      canNotify()
        ? checkbox("Notify me while this page is open", isNotifying(), notifyHere)
        : h("p.muted", "The browser's own notifications need https, or a loopback address."),
    ),
    section(
      ["Notifications from the daemon", button("Send a test", () => reporting(testNotifications), { kind: "small" })],
      h(
        "p.muted",
        withCode(
          "These reach you with the page closed. Set `notify.ntfy`, `notify.webhook` or `notify.command` in config.yaml.",
        ),
      ),
    ),
  ];
  return { view };
}

/** @param {boolean} wanted */
async function notifyHere(wanted) {
  await setNotifying(wanted);
  if (wanted && !isNotifying())
    toast("The browser does not let this page notify you. Allow that in its settings for this site.", "warn");
}

async function testNotifications() {
  /** @type {Api.NotifyTest} */
  const { results, on } = await post("/notify/test");
  for (const it of results.filter(({ ok }) => !ok)) toast(`\`${it.channel}\` ${it.error}`, "bad");
  const sent = results.filter(({ ok }) => ok).map((it) => it.channel);
  if (sent.length) toast(`Sent by ${sent.join(" and ")}.`);
  if (!on.length) toast("No task will notify you until `notify.on` in config.yaml lists states.", "warn");
}
