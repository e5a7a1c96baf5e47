// Carries requests to `retrysim serve`. The one-file page has web/transport.js in its place.

/**
 * Whether a request can bring the files that its scenario names.
 * @type {boolean}
 */
export const carriesFiles = false;

/**
 * Resolves to an answer or a refusal. Aborting `signal` stops the work.
 * @typedef {(request: object, files: File[], signal?: AbortSignal) => Promise<Response>} Send
 * @type {Send}
 */
export function send(request, _files, signal) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(request) };
  const silence = { message: "the server does not answer", help: "start `retrysim serve` again" };
  return fetch("api", { ...post, signal }).catch(() => Response.json(silence, { status: 503 }));
}
