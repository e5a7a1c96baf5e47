// The playback's one clock, its buttons, and a stage for each result.

/**
 * @import { Place, Playback, Result } from "./api.js"
 * @import { Scale } from "./stage.js"
 */
import { clock } from "./clock.js";
import { badge, box, capitalized, find, make } from "./dom.js";
import { Film, lastBy, noCounts } from "./scene.js";
import { Stage } from "./stage.js";

/** At 1×, each instant at which something happens gets this long, within these bounds on the whole. */
const [SECONDS_PER_INSTANT, SHORTEST_SECONDS, LONGEST_SECONDS] = [0.2, 8, 45];
/** A gliding message covers all but 1/e of its way in this time. */
const GLIDE_SECONDS = 0.05;
/** A comma, unless it is inside a list of waits. */
const BETWEEN_PARTS = /(, )(?![\d.]+\s(?:[µm]?s|min|h|days)\b)/;
const ELSEWHEN = "The pinned playback is of another time, so the two cannot share a clock.";

const [scrub, speed] = [find("scrub", HTMLInputElement), find("speed", HTMLSelectElement)];
const calm = matchMedia("(prefers-reduced-motion: reduce)");
/** The current side's, and then the pinned side's. */
const stages = [new Stage(), new Stage()];

/** @type {{film: Film, stage: Stage}[]} */
let reels = [];
/** @type {Scale} */
let scale = { start: 0, end: 1, peaks: noCounts(), level: 0, followed: null };
/** @type {[at: number][]} From the start to the end. */
let instants = [[0], [1]];
let [time, isPlaying, lastFrame, frame] = [0, false, 0, 0];

/**
 * Half of the playing time goes by the clock and half by the instant, so that a few busy seconds
 * can be seen in a long day.
 * @param {number} seconds of real time, at 1×
 */
function advance(seconds) {
  let share = seconds / Math.min(Math.max(instants.length * SECONDS_PER_INSTANT, SHORTEST_SECONDS), LONGEST_SECONDS);
  while (share > 0 && time < scale.end) {
    const index = lastBy(instants, time);
    const [[from], [to]] = [instants[index], instants[index + 1]];
    const pace = 2 / (1 / (scale.end - scale.start) + 1 / ((instants.length - 1) * (to - from)));
    [time, share] = [Math.min(time + share * pace, to), share - (to - time) / pace];
  }
}

/** @param {number} now in milliseconds */
function tick(now) {
  const passed = Math.min(Math.max(now - lastFrame, 0) / 1000, 0.1);
  lastFrame = now;
  frame = 0;
  if (isPlaying) advance(passed * Number(speed.value));
  isPlaying &&= time < scale.end;
  draw(calm.matches ? 1 : 1 - Math.exp(-passed / GLIDE_SECONDS));
}

const next = () => instants[lastBy(instants, time) + 1]?.[0] ?? scale.end;
const previous = () => instants.findLast(([at]) => at < time)?.[0] ?? scale.start;

/** @param {number} glide */
function draw(glide) {
  const moving = reels.map(({ film, stage }) => stage.draw(film, scale, time, glide));
  const isAtStop = !isPlaying && instants[lastBy(instants, time)][0] === time;
  scrub.ariaValueText = box("clock").textContent = clock(time, scale, isAtStop ? [previous(), next()] : []);
  scrub.value = String(((time - scale.start) / (scale.end - scale.start)) * Number(scrub.max));
  box("play").textContent = isPlaying ? "Pause" : time < scale.end ? "Play" : "Replay";
  if (frame === 0 && reels.length > 0 && (isPlaying || moving.includes(true))) frame = requestAnimationFrame(tick);
}

/** @type {(to: number, plays: boolean) => void} */
function seek(to, plays) {
  [time, isPlaying, lastFrame] = [Math.min(Math.max(to, scale.start), scale.end), plays, performance.now()];
  draw(calm.matches ? 1 : 0.2);
}

/** Goes back to the start, and plays unless the reader has asked for less motion. */
export function restart() {
  seek(scale.start, !calm.matches);
}

/**
 * A description, with the parts that the other side lacks marked.
 * @type {(text: string, other: string | undefined) => (Node | string)[]}
 */
const contrasted = (text, other) =>
  text.split(BETWEEN_PARTS).map((part) => (!other || part === ", " || other.split(BETWEEN_PARTS).includes(part) ? part : make("mark", {}, part)));

/** @type {(results: Result[], index: number) => HTMLElement} */
function caption(results, index) {
  const [{ title, queue, policy, workload }, other] = [results[index], results.length > 1 ? results[1 - index] : undefined];
  // Two unrelated scenarios differ in everything, so marks would say nothing.
  const twin = other?.title === title ? other : undefined;
  const heading = make("h2", {}, badge(index, results), ...contrasted(capitalized(queue), twin && capitalized(twin.queue)));
  const traffic = other && other.workload !== workload ? make("p", {}, ...contrasted(workload, twin?.workload)) : "";
  return make("div", {}, heading, make("p", {}, ...contrasted(policy, twin?.policy)), traffic);
}

/** The time that all of them cover. One that was not cut covers all later time. @param {Playback[]} playbacks */
function sharedSpan(playbacks) {
  const cuts = playbacks.filter(({ is_cut }) => is_cut).map(({ end }) => end);
  const end = cuts.length > 0 ? Math.min(...cuts) : Math.max(...playbacks.map(({ end }) => end));
  return { start: Math.max(...playbacks.map(({ start }) => start)), end };
}

/** @type {(playbacks: Playback[], isOneOfMany: boolean) => string} */
function extent(playbacks, isOneOfMany) {
  const whose = isOneOfMany ? "the first replication" : "the run";
  const part = playbacks.some(({ start, is_cut }) => start > 0 || is_cut) ? `Part of ${whose}` : capitalized(`${whose}, in full`);
  const samples = [...new Set(playbacks.map(({ one_in }) => (one_in ?? 1).toLocaleString("en")))].join(" and in ");
  return samples === "1" ? part : `${part}. All messages are counted, and 1 in ${samples} is drawn`;
}

/**
 * @param {Result[]} results the pinned one first, if there is one
 * @param {string | null} followed
 */
export function show(results, followed) {
  reels = results.flatMap(({ playback, ordering }, index) =>
    playback ? [{ film: new Film(playback, ordering), stage: stages[results.length - 1 - index] }] : [],
  );
  const both = sharedSpan(reels.map(({ film }) => film.playback));
  if (both.start >= both.end) reels.shift();
  const panels = results.map(({ no_playback }, index) => {
    const reel = reels.find(({ stage }) => stage === stages[results.length - 1 - index]);
    return make("div", {}, caption(results, index), reel?.stage.canvas ?? make("p", { className: "absent" }, no_playback ?? ELSEWHEN));
  });
  box("stages").replaceChildren(...panels);
  box("playback").hidden = results.length === 0;
  box("transport").hidden = box("legend").hidden = reels.length === 0;
  if (reels.length === 0) return;

  const films = reels.map(({ film }) => film);
  const playbacks = films.map(({ playback }) => playback);
  const { start, end } = sharedSpan(playbacks);
  scale = { start, end, peaks: noCounts(), level: Math.max(...films.map(({ peakLevel }) => peakLevel)), followed };
  for (const place of /** @type {Place[]} */ (Object.keys(scale.peaks))) {
    scale.peaks[place] = Math.max(...films.map(({ peaks }) => peaks[place]));
  }
  const within = films.flatMap(({ instants }) => instants).filter((at) => start < at && at < end);
  instants = [...new Set([start, ...within, end])].sort((a, b) => a - b).map((at) => [at]);
  box("extent").textContent = extent(playbacks, results.some(({ replications_wanted }) => replications_wanted > 1));
  seek(time, isPlaying);
}

/** @param {(name: string) => void} onPick called with a message that is clicked */
export function mount(onPick) {
  for (const stage of stages) {
    const under = (/** @type {MouseEvent} */ { offsetX, offsetY }) => stage.messageAt(offsetX, offsetY);
    stage.canvas.addEventListener("mousemove", (event) => (stage.canvas.style.cursor = under(event) ? "pointer" : ""));
    stage.canvas.addEventListener("click", (event) => {
      const name = under(event);
      if (name) onPick(name);
    });
  }
  box("play").addEventListener("click", () => seek(time < scale.end ? time : scale.start, !isPlaying));
  box("forward").addEventListener("click", () => seek(next(), false));
  box("back").addEventListener("click", () => seek(previous(), false));
  scrub.addEventListener("input", () => seek(scale.start + (scrub.valueAsNumber / Number(scrub.max)) * (scale.end - scale.start), false));
  // Drawing sets the stages' height, so it must wait until the observer is done.
  new ResizeObserver(() => requestAnimationFrame(() => draw(1))).observe(box("stages"));
}
