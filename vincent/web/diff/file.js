/** One changed file as it is shown: its lines so far, and whatever else has been fetched for it. */

import { get, open, received } from "../core/api.js";
import { opened, parse } from "./patch.js";

/** @typedef {{ projectId: number, taskId?: number, base: string, head: string }} Source Where the two sides are. */
/** @typedef {Api.ChangedFile & Partial<Api.FileToReview>} About */

/** SVG is left out: it can hold scripts, and its changes read as text. */
const IMAGE = /\.(png|jpe?g|gif|webp|avif|bmp|ico)$/i;
const LOCKFILE = /(\.lock|-lock\.(json|yaml)|\.min\.(js|css)|(^|\/)go\.sum)$/;

export class DiffFile {
  /** @type {import("./patch.js").Piece[] | undefined} */
  #pieces;
  /** @type {string[] | undefined} */
  #text;
  isCut = false;

  /**
   * @param {About} about
   * @param {Source} source
   */
  constructor(about, source) {
    this.about = about;
    this.source = source;
    this.path = about.path;
    this.patch = about.patch;
    this.isFolded = this.isGenerated || about.viewed === "yes";
  }

  get isGenerated() {
    return this.about.generated ?? LOCKFILE.test(this.path);
  }

  /** Whether it is a test or a part of the harness that was there before, and so may have been weakened. */
  get isGuarded() {
    return ["test", "harness"].includes(this.about.kind ?? "") && this.about.status !== "A";
  }

  get pieces() {
    this.#pieces ??= parse(this.patch ?? "");
    return this.#pieces;
  }

  /** For a file whose patch did not fit in the list of changes. */
  async fetchPatch() {
    const { projectId, taskId, base, head } = this.source;
    const query = { task_id: taskId, base, head, path: this.path, old_path: this.about.old_path };
    /** @type {Api.DiffReply} */
    const reply = await get(`/projects/${projectId}/git/diff`, query);
    const start = reply.patch.search(/^@@ /m);
    this.patch = start < 0 ? "" : reply.patch.slice(start).replace(/^diff --git .*?(?=^@@ )/gms, "");
    this.isCut = reply.truncated;
    this.#pieces = undefined;
  }

  /**
   * @param {import("./patch.js").Gap} gap
   * @param {number} count
   */
  async showContext(gap, count) {
    const { projectId, taskId, head } = this.source;
    if (!this.#text) {
      /** @type {Api.TextReply} */
      const reply = await get(`/projects/${projectId}/git/text`, { task_id: taskId, rev: head, path: this.path });
      this.#text = reply.text.split("\n").slice(0, reply.lines);
    }
    const text = this.#text;
    this.#pieces = this.pieces.flatMap((it) => (it === gap ? opened(gap, text, count) : it));
  }
}

/** @param {string} path */
export function isImage(path) {
  return IMAGE.test(path);
}

/**
 * An address for an image in a repository, which lasts as long as the scope.
 * @param {Scope} scope
 * @param {number} projectId
 * @param {Query} query
 */
export function image(scope, projectId, query) {
  let url = "";
  scope.onClose(() => URL.revokeObjectURL(url));
  return scope.resource(async () => {
    url ||= URL.createObjectURL(
      await received((await open("GET", `/projects/${projectId}/git/blob`, { query })).blob()),
    );
    return url;
  });
}
