/** Requests to the daemon, and the token that this browser has signed in with. */

import { redraw } from "./dom.js";
import { Latest } from "./latest.js";
import * as storage from "./storage.js";

/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */
/** @typedef {{ query?: Query, body?: unknown, headers?: Record<string, string>, signal?: AbortSignal }} Options */

export class ApiError extends Error {
  /**
   * @param {number} status 0 if no answer came
   * @param {string} message
   * @param {Record<string, unknown>} [details]
   */
  constructor(status, message, details = {}) {
    super(message);
    this.status = status;
    this.details = details;
  }
}

export const session = {
  get token() {
    return storage.read("token", "");
  },
  set token(value) {
    storage.write("token", value);
    redraw();
  },
  /** What is wrong with config.yaml, as the reply to the latest request had it. */
  configError: "",
};
const requests = new Latest();

/**
 * A query string, without the values that are not given.
 * @param {Query} query
 */
export function queryString(query) {
  const given = Object.entries(query).filter(([, it]) => it || it === 0);
  return given.length ? `?${new URLSearchParams(given.map(([key, it]) => [key, String(it)]))}` : "";
}

/**
 * The reply, if it is a success. The address is relative, so that a proxy may offer the page under a prefix.
 * @param {string} method
 * @param {string} path
 * @param {Options} [options]
 */
export async function open(method, path, { query = {}, body, headers, signal } = {}) {
  const token = session.token;
  const isLatest = requests.begin();
  const isJson = body !== undefined && !(body instanceof Blob);
  const reply = await received(
    fetch(`v1${path}${queryString(query)}`, {
      method,
      signal,
      cache: "no-store",
      body: isJson ? JSON.stringify(body, wellFormed) : /** @type {Blob | undefined} */ (body),
      headers: { Authorization: `Bearer ${token}`, ...(isJson && { "Content-Type": "application/json" }), ...headers },
    }),
  );
  if (isLatest()) session.configError = JSON.parse(reply.headers.get("X-Config-Error") ?? '""');
  if (reply.ok) return reply;
  if (reply.status === 401 && token === session.token && path !== "/web/login") session.token = "";
  const { error } = await reply.json().catch(() => ({}));
  throw new ApiError(reply.status, error?.message ?? `the answer was HTTP ${reply.status}`, error?.details);
}

/**
 * Waits for a reply or its body, and words a broken connection as any other failure.
 * @template T
 * @param {Promise<T>} arrival
 */
export function received(arrival) {
  return arrival.catch(() => {
    throw new ApiError(0, "the daemon cannot be reached; `vincent daemon start` starts it");
  });
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Options} [options]
 * @returns {Promise<any>}
 */
export async function send(method, path, options) {
  const reply = await open(method, path, options);
  return reply.status === 204 ? undefined : received(reply.json());
}

/** @type {(path: string, query?: Query) => Promise<any>} */
export const get = (path, query) => send("GET", path, { query });

/** @type {(path: string, body?: object, query?: Query) => Promise<any>} */
export const post = (path, body = {}, query = {}) => send("POST", path, { body, query });

/**
 * The records of a reply in JSON lines.
 * @param {Response} reply
 * @returns {Promise<any[]>}
 */
export async function jsonLines(reply) {
  const lines = (await received(reply.text())).split("\n").slice(0, -1);
  return lines.map((line) => JSON.parse(line));
}

/**
 * The values that are given: no empty text or list, and no switch that is off.
 * @param {Record<string, any>} values
 */
export function given(values) {
  return Object.fromEntries(Object.entries(values).filter(([, it]) => (it || it === 0) && it.length !== 0));
}

/** A name for one request, by which the daemon knows a repeat. `crypto.randomUUID` would need https. */
export function requestId() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/** @type {(key: string, value: unknown) => unknown} */
const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);
