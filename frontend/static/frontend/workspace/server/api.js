/** Requests to the JSON API. */

import { config } from "../dom.js";

/** @import { Json } from "../types.js" */

const TIMEOUT_MS = 30_000;
const KEEPALIVE_CHARACTERS = 20_000; // Browsers allow 64 KB to outlive a page.

/** A failed request. Its status is 0 if there was no response. */
export class RequestError extends Error {
  /** @param {number} status @param {Json | null} [reply] */
  constructor(status, reply) {
    super(reply?.detail ?? gettext("The server could not do this."));
    this.status = status;
    this.reply = reply ?? {};
    /** @type {string | undefined} */
    this.code = reply?.code;
    /** Whether the same request may succeed later. */
    this.isTemporary =
      [0, 401, 408, 429, 502, 503, 504].includes(status) || this.code === "other_user";
  }
}

const csrfToken = () => /(?:^|; )csrftoken=(\w+)/.exec(document.cookie)?.[1] ?? "";
let verifiedToken = csrfToken();

/**
 * Return whether somebody has signed in since the server last confirmed that it is this page's
 * user. Signing in, in any tab, changes the token.
 */
export const hasNewSignIn = () => csrfToken() !== verifiedToken;

export const projectPath = `projects/${config.project.slug}`;

/**
 * Send a request and return its JSON, or throw a `RequestError`.
 * @param {string} method @param {string} path @param {Json} [json]
 * @returns {Promise<Json>}
 */
export async function request(method, path, json) {
  const body = JSON.stringify(json);
  const token = csrfToken();
  const response = await fetch(config.api + path, {
    method,
    body,
    headers: {
      "Content-Type": "application/json",
      "X-CSRFToken": token,
      "X-Twinread-User": String(config.user),
    },
    keepalive: (method === "PUT" || document.hidden) && body?.length < KEEPALIVE_CHARACTERS,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => null);
  const reply = await response?.json().catch(() => null);
  if (!response || (response.ok && !reply)) throw new RequestError(0);
  const gone = response.status === 404 && { detail: gettext("This work is no longer yours.") };
  const error = response.ok ? null : new RequestError(response.status, gone || reply);
  if (!error?.isTemporary && response.status < 500) verifiedToken = token;
  if (error) throw error;
  return reply;
}
