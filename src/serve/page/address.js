// The page's state in its URL. It stands after the #, so no server ever sees it.

/**
 * @import { Source } from "./api.js"
 * @typedef {{number: number, seed: string, step: number}} Place in a worksheet; steps count from 1
 * @typedef {object} State
 * @property {Source | null} source none for a lesson's own scenario, or for the opening one
 * @property {Place | null} lesson
 * @property {string | null} follow
 * @property {Source | null} pinned
 * @property {Record<string, string>} changes what the controls changed, and the text does not say yet
 */

/** Browsers refuse a page that rewrites its address many times a second. */
const PAUSE_MS = 400;
/** Where the tab keeps the newest fragment. A reload goes to an address that may be a change behind. */
const NEWEST = "retrysim-newest";
/** @type {string | null} The fragment that waits for the end of the pause. */
let unwritten = null;
let timer = 0;
let isReload = performance.getEntriesByType("navigation").some((entry) => "type" in entry && entry.type === "reload");

/**
 * A browser may refuse its storage or its history, and the page must work on without them.
 * @template T
 * @param {() => T} action
 */
function ifAllowed(action) {
  try {
    return action();
  } catch {
    return null;
  }
}

/** @returns {State} */
export function read() {
  const newest = isReload ? ifAllowed(() => sessionStorage.getItem(NEWEST)) : null;
  const fields = new URLSearchParams((newest ?? location.hash).slice(1));
  isReload = false;
  ifAllowed(() => sessionStorage.removeItem(NEWEST));
  forget();
  const source = (/** @type {string} */ prefix) => {
    const text = fields.get(`${prefix}toml`);
    return text === null ? null : { name: fields.get(`${prefix}name`) ?? "scenario", text };
  };
  const whole = (/** @type {string} */ name) => parseInt(fields.get(name)?.match(/^\d{1,6}$/)?.[0] ?? "0");
  const lesson = { number: whole("lesson"), seed: fields.get("seed") ?? "1", step: whole("step") || 1 };
  const changes = [...fields].flatMap(([name, value]) => (name.startsWith("set-") ? [[name.slice(4), value]] : []));
  return {
    source: source(""),
    lesson: fields.has("lesson") ? lesson : null,
    follow: fields.get("follow"),
    pinned: source("pinned-"),
    changes: Object.fromEntries(changes),
  };
}

/** @param {State} state */
function fragment({ source, lesson, follow, pinned, changes }) {
  const fields = {
    ...(lesson && { lesson: String(lesson.number), seed: lesson.seed, step: String(lesson.step) }),
    ...(follow && { follow }),
    ...(source && { name: source.name, toml: source.text }),
    ...(pinned && { "pinned-name": pinned.name, "pinned-toml": pinned.text }),
    ...Object.fromEntries(Object.entries(changes).map(([name, value]) => [`set-${name}`, value])),
  };
  return `#${new URLSearchParams(fields)}`;
}

/** @param {State} state */
export const link = (state) => location.href.split("#")[0] + fragment(state);

/** Makes this the present entry in the browser's history. @param {State} state */
export function write(state) {
  unwritten = fragment(state);
  ifAllowed(() => (sessionStorage[NEWEST] = unwritten));
  if (timer === 0) flush();
}

/** Makes this a new entry, so that Back leads to the one before. @param {State} state */
export function push(state) {
  flush();
  if (fragment(state) !== location.hash) ifAllowed(() => history.pushState(null, "", link(state)));
}

function flush() {
  const newer = unwritten;
  forget();
  if (newer === null || newer === location.hash) return;
  ifAllowed(() => history.replaceState(null, "", location.href.split("#")[0] + newer));
  timer = setTimeout(flush, PAUSE_MS);
}

function forget() {
  clearTimeout(timer);
  [unwritten, timer] = [null, 0];
}
