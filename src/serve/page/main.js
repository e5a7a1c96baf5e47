// Ties the page together: the text is the one source of truth, and everything else follows it.

import * as address from "./address.js";
import * as advice from "./advice.js";
import * as api from "./api.js";
import * as charts from "./charts.js";
import * as controls from "./controls.js";
import { box, find } from "./dom.js";
import * as downloads from "./downloads.js";
import * as editor from "./editor.js";
import * as files from "./files.js";
import * as follow from "./follow.js";
import * as lesson from "./lesson.js";
import * as picker from "./picker.js";
import * as player from "./player.js";
import * as results from "./results.js";
import { Side } from "./side.js";
import { showProblem, showProgress } from "./status.js";
import * as undo from "./undo.js";

/** @typedef {{source: api.Source, lesson: address.Place | null, follow: string | null}} Work what is open */

/** Long enough that half a typed word is seldom taken for a mistake. */
const TYPING_PAUSE_MS = 250;

const catalog = await api.catalog().catch((error) => {
  showProblem(api.mistakeOf(error));
  throw error;
});
const opening = { source: catalog.entries.filter(({ id }) => id === catalog.opening)[0].source, lesson: null, follow: null };
const current = new Side(render);
/** @type {Side | null} */
let pinned = null;
/** @type {Work} */
let work = opening;
/** @type {Record<string, string>} What the controls changed, and the text does not say yet. */
let changes = {};
/** @type {api.Result[]} */
let shown = [];
/** @type {api.Mistake | null} Why the lesson that was last asked for is not open. */
let unopened = null;
/** Whether the controls show this text, or one that only they have changed since. */
let areControlsTrue = false;
let [isSyncing, restartsPlayback, typingTimer, openings] = [false, false, 0, 0];

const remember = undo.mount(() => work, replace);
const showPicked = picker.mount(catalog, open, (number) => openLesson({ number, seed: "1", step: 1 }));
const showControls = controls.mount(change);
editor.mount((text, kind) => {
  remember(kind);
  setWork(withText(text));
  typingTimer = setTimeout(sync, TYPING_PAUSE_MS);
});
lesson.mount(openLesson);
follow.mount(followMessage);
player.mount(followMessage);
advice.mount((text) => rewrite(text));
files.mount(sync, change);
charts.mount(() => {
  if (current.source === work.source && !current.mistake) current.run(work.source, view(work.follow));
  if (pinned?.source) pinned.run(pinned.source, view(null));
});
downloads.mount(() => {
  const sheets = current.result && !current.mistake ? [...current.result.sheets, "dead_letters.csv"] : [];
  return { source: work.source, sheets };
}, showProblem);

/** @type {(follow: string | null) => api.View} */
const view = (follow) => ({ chart_width: charts.chartWidth(), follow });

/** @type {(text: string) => Work} */
const withText = (text) => ({ ...work, source: { ...work.source, text } });

/** @type {(work: Work) => address.State} */
const stateOf = (work) => ({ ...work, source: lesson.isOwn(work) ? null : work.source, pinned: pinned?.source ?? null, changes });

/** Takes a text that did not come from the controls. @param {Work} next */
function setWork(next) {
  [work, changes, areControlsTrue, unopened] = [next, {}, false, null];
  openings++;
  clearTimeout(typingTimer);
  current.expire();
  render();
}

/** @param {Work} next */
function replace(next) {
  restartsPlayback ||= next.source.name !== work.source.name || next.lesson?.step !== work.lesson?.step;
  current.stop();
  setWork(next);
  editor.show(work.source.text);
  sync();
}

/** @param {string} text */
function rewrite(text) {
  remember();
  replace(withText(text));
}

/** Leaves what is open for something else. Undo and Back both lead back. @param {Work} next */
function open(next) {
  remember();
  address.push({ ...stateOf(next), changes: {} });
  restartsPlayback = true;
  replace(next);
}

/**
 * A step of a lesson; nothing if there is none such, or if something else was opened meanwhile.
 * @param {address.Place} place
 */
async function loadLesson(place) {
  const wanted = ++openings;
  showProgress("running", shown);
  const step = await lesson.load(place).catch((error) => {
    if (wanted === openings) unopened = api.mistakeOf(error);
    return null;
  });
  return { step, isWanted: wanted === openings };
}

/** @param {address.Place} place */
async function openLesson(place) {
  const { step, isWanted } = await loadLesson(place);
  if (isWanted && step) open(step);
  else if (isWanted) render();
}

async function openAddress() {
  const state = address.read();
  const { step, isWanted } = state.lesson ? await loadLesson(state.lesson) : { step: null, isWanted: true };
  if (!isWanted) return;
  const [base, refusal] = [step ?? opening, state.lesson && !step ? unopened : null];
  if (current.source || current.mistake) remember();
  replace({ ...base, source: state.source ?? base.source, follow: state.follow ?? base.follow });
  [changes, unopened, restartsPlayback] = [state.changes, refusal, true];
  pin(state.pinned);
}

/** @type {controls.OnChange} */
function change(name, value) {
  remember(name);
  changes = { ...changes, [name]: value };
  current.expire();
  render();
  sync();
}

/** @param {string | null} id */
function followMessage(id) {
  work = { ...work, follow: id };
  if (current.source === work.source && !current.mistake) current.run(work.source, view(id));
}

/** Brings the text and the controls into step, and simulates. One such request is out at a time. */
async function sync() {
  if (isSyncing) return;
  isSyncing = true;
  for (let isBehind = true; isBehind; ) {
    const [sent, sentChanges] = [work.source, changes];
    const { text, controls, mistake } = await edit(sent, sentChanges);
    if (work.source !== sent) continue;
    changes = Object.fromEntries(Object.entries(changes).filter(([name, value]) => sentChanges[name] !== value));
    isBehind = Object.keys(changes).length > 0;
    work = withText(text);
    editor.show(text);
    // A mistake that a control made is left for the controls to mend.
    areControlsTrue = Boolean(controls) || (areControlsTrue && text !== sent.text);
    if (!areControlsTrue) showControls(null);
    else if (controls && !isBehind) showControls(controls);
    if (mistake) current.refuse(mistake);
    else current.run(work.source, view(work.follow));
    advice.renew(work.source);
  }
  isSyncing = false;
}

/** @type {typeof api.edit} */
async function edit(source, changes) {
  // A server would hang up on a huge text, and a browser then shows none of its answer.
  const enough = { ...source, text: source.text.slice(0, catalog.most_bytes + 1) };
  return api.edit(enough, changes).catch((error) => ({ text: source.text, mistake: api.mistakeOf(error) }));
}

/** @param {api.Source | null} kept */
function pin(kept) {
  pinned?.stop();
  pinned = kept && new Side(render);
  if (pinned && kept === current.source && current.state === "final") {
    Object.assign(pinned, { source: kept, result: current.result, state: "final" });
  } else if (kept) {
    pinned?.run(kept, view(null));
  }
  render();
}

function render() {
  const sides = pinned ? [pinned, current] : [current];
  const newest = current.result ? sides.flatMap((side) => side.result ?? []) : [];
  if (newest.length !== shown.length || newest.some((result, index) => result !== shown[index])) {
    shown = newest;
    results.show(shown);
    charts.show(shown);
    player.show(shown, work.follow);
  }
  if (restartsPlayback && sides.every((side) => side.isFresh)) {
    restartsPlayback = false;
    player.restart();
  }
  showProgress(["refused", "running", "preview"].find((state) => sides.some((side) => side.state === state)) ?? "final", shown);
  const inPinned = pinned?.mistake && { message: `the pinned scenario: ${pinned.mistake.message}` };
  showProblem(unopened ?? current.mistake ?? inPinned ?? null);
  editor.mark(current.mistake);
  box("results").classList.toggle("stale", sides.some((side) => side.mistake));
  box("title").textContent = current.result?.title ?? work.source.name;
  box("pinned").hidden = !pinned;
  box("pinned-name").textContent = pinned?.result?.title ?? pinned?.source?.name ?? "";
  box("pin").textContent = pinned ? "Unpin" : "Pin to compare";
  find("pin", HTMLButtonElement).disabled = !pinned && current.mistake !== null;
  find("contrast", HTMLButtonElement).disabled = current.mistake !== null;
  showPicked(work, lesson.isOwn(work));
  lesson.show(work, current.isFresh ? current.result : null);
  follow.show(work.follow, current.result);
  address.write(stateOf(work));
}

box("share").addEventListener("click", async () => {
  // A page served over plain HTTP has no clipboard.
  const copy = async () => navigator.clipboard.writeText(address.link(stateOf(work)));
  box("share").textContent = await copy().then(() => "Copied", () => "Copy the address bar");
  setTimeout(() => (box("share").textContent = "Copy link"), 2000);
});
box("pin").addEventListener("click", () => pin(pinned ? null : work.source));
box("pinned-restore").addEventListener("click", () => {
  const source = pinned?.source;
  if (source) open(source.name === work.source.name ? { ...work, source } : { source, lesson: null, follow: null });
});
box("contrast").addEventListener("click", async () => {
  const { source } = work;
  showProgress("running", shown);
  const [strict, concurrent] = await Promise.all(["strict", "concurrent"].map((ordering) => edit(source, { ordering })));
  if (work.source !== source) return;
  if (!strict.controls) {
    render();
    return showProblem(strict.mistake ?? null);
  }
  restartsPlayback = true;
  rewrite(concurrent.text);
  pin({ ...source, text: strict.text });
});
addEventListener("hashchange", openAddress);
openAddress();
