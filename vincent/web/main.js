/** Starts the page: signs in, and then shows the screen that the address names. */

import { session } from "./core/api.js";
import { mount, redraw } from "./core/dom.js";
import { Frame } from "./shell/frame.js";
import { SignIn } from "./shell/sign_in.js";
import { applyTheme } from "./shell/theme.js";

const signIn = new SignIn();
/** @type {Frame | undefined} */
let frame;

function view() {
  const signedIn = session.token !== "" && !signIn.isRedeeming;
  if (signedIn) {
    frame ??= new Frame();
    return frame.view();
  }
  frame?.close();
  frame = undefined;
  return signIn.view();
}

applyTheme();
mount(/** @type {HTMLElement} */ (document.getElementById("app")), view);
addEventListener("storage", redraw);
