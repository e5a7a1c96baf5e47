// A playback at one instant: where each message is, and what each worker does.

/**
 * @import { Counts, Frame, Place, Playback, Spell } from "./api.js"
 *
 * @typedef {object} Token
 * @property {number} number its place in arrival order, among those that are drawn
 * @property {string} name
 * @property {number} attempts
 * @property {number} worker the desk that it is on, if it is delivered
 * @property {number} since when it came to this place
 * @property {number} progress through its stay here, from 0 to 1; 0 if that never ends
 * @property {boolean} isPoison
 * @property {boolean} isBlocked
 *
 * @typedef {{use: string, message: number | null, progress: number}} Job what one desk shows
 *
 * @typedef {object} Scene
 * @property {Record<Place, Token[]>} places
 * @property {Token[]} tokens
 * @property {Token[]} culprits the failing messages that block others
 * @property {Job[]} jobs
 * @property {Counts} counts of all messages, drawn or not
 * @property {Counts} blocked the same, of those that are blocked
 * @property {number} pool how many workers there are
 * @property {Record<string, number>} uses how many of them are at each use but idling
 */

/** A crowd's workers share at most this many desks. */
const CROWD_DESKS = 100;
/** Where a message can be waiting for its first run: in the queue, or in a batch that fails. */
const UNRUN = /** @type {const} */ (["queued", "delivered", "waiting"]);

/** @type {() => Counts} */
export const noCounts = () => ({ queued: 0, delivered: 0, waiting: 0, done: 0, dead: 0, lost: 0 });

/**
 * The index of the last row that starts at or before `time`, or -1.
 * @param {readonly (readonly [number, ...unknown[]])[]} rows sorted by their first field
 * @param {number} time
 */
export function lastBy(rows, time) {
  let [low, high] = [0, rows.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (rows[middle][0] <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** @type {(from: number | null, time: number) => boolean} */
const hasBegun = (from, time) => from !== null && from <= time;

/** The drawn messages in each place, at each instant when one moves. @param {Playback} playback */
function tally({ messages }) {
  const changes = messages.flatMap(({ moves }) => moves.map(([at, to], index) => ({ at, to, from: moves[index - 1]?.[1] })));
  const counts = noCounts();
  /** @type {[at: number, counts: Counts][]} */
  const rows = [];
  for (const [index, { at, to, from }] of changes.sort((a, b) => a.at - b.at).entries()) {
    counts[to]++;
    if (from) counts[from]--;
    if (changes[index + 1]?.at !== at) rows.push([at, { ...counts }]);
  }
  return rows;
}

export class Film {
  /**
   * @param {Playback} playback
   * @param {string} ordering
   */
  constructor(playback, ordering) {
    this.playback = playback;
    this.ordering = ordering;
    const { frames, spells, workers } = playback;
    /** @type {Spell[][]} */
    this.shifts = Array.from({ length: frames.length > 0 ? 0 : workers }, () => []);
    for (const spell of spells.toSorted((a, b) => a[0] - b[0])) this.shifts[spell[2]].push(spell);

    const drawn = tally(playback);
    /** The most messages that each place must ever draw. */
    this.peaks = noCounts();
    for (const place of /** @type {Place[]} */ (Object.keys(this.peaks))) {
      this.peaks[place] = drawn.reduce((most, [, counts]) => Math.max(most, counts[place]), 0);
    }
    /** @type {([at: number, counts: Counts] | Frame)[]} The counts of all messages. */
    this.rows = frames.length > 0 ? frames : drawn;
    /** The highest that a line of the curve goes. */
    this.peakLevel = this.rows.reduce((most, [, { queued, waiting, dead }]) => Math.max(most, queued + waiting, dead), 0);
    const busiest = Math.max(...frames.map(([, , , uses]) => Object.values(uses).reduce((sum, mean) => sum + mean, 0)));
    /** The workers that a crowd's desks stand for. Drawing all of a huge, idle pool would hide the busy ones. */
    this.seated = Math.min(workers, Math.max(Math.ceil(busiest), CROWD_DESKS));
    /** When a message moves or a worker turns to something else, in no order. */
    this.instants = [...this.rows.map(([at]) => at), ...spells.flatMap(([from, to]) => [from, to])];
  }

  /** @type {(time: number) => Scene} */
  at(time) {
    const { messages, pool, frames, dead_letters_hold_lanes } = this.playback;
    const size = pool[lastBy(pool, time)][1];
    /** @type {Scene} */
    const scene = {
      places: { queued: [], delivered: [], waiting: [], done: [], dead: [], lost: [] },
      tokens: [],
      culprits: [],
      jobs: this.shifts.map((shift, worker) => job(shift, time, worker < size)),
      counts: this.rows[lastBy(this.rows, time)]?.[1] ?? noCounts(),
      blocked: noCounts(),
      pool: size,
      uses: {},
    };
    for (const [number, { name, moves, poison_from, failing_from, left_lane_at }] of messages.entries()) {
      const index = lastBy(moves, time);
      if (index < 0) break;
      const [since, place, attempts, worker] = moves[index];
      const progress = (time - since) / ((moves[index + 1]?.[0] ?? Infinity) - since);
      // Poison that completes was cured by a fix.
      const isPoison = hasBegun(poison_from, time) && place !== "done";
      const token = { number, name, attempts, worker, since, progress, isPoison, isBlocked: false };
      scene.tokens.push(token);
      scene.places[place].push(token);
      const isInLane = place === "dead" ? dead_letters_hold_lanes : place !== "done" && place !== "lost";
      if (isInLane && hasBegun(failing_from, time) && !hasBegun(left_lane_at, time)) scene.culprits.push(token);
    }
    if (frames.length > 0) this.#addCrowd(scene, frames[lastBy(frames, time)], time);
    else this.#addIndividuals(scene, time);
    // In a lane a returned message keeps its place; elsewhere the line is in order of joining.
    if (this.ordering === "concurrent") scene.places.queued.sort((a, b) => a.since - b.since);
    for (const pile of [scene.places.done, scene.places.dead, scene.places.lost]) pile.sort((a, b) => a.since - b.since);
    return scene;
  }

  /** The engine says who was ever blocked, which can only be before a first run. @type {(token: Token, time: number) => boolean} */
  #mayBeBlocked({ number }, time) {
    const { was_blocked, first_run_at } = this.playback.messages[number];
    return was_blocked && !hasBegun(first_run_at, time);
  }

  /** Counts the workers, finds who is blocked now, and keeps the culprits that block someone. @type {(scene: Scene, time: number) => void} */
  #addIndividuals(scene, time) {
    for (const { use } of scene.jobs) if (use !== "idle" && use !== "absent") scene.uses[use] = (scene.uses[use] ?? 0) + 1;
    scene.pool = scene.jobs.filter(({ use }) => use !== "absent").length;
    const laneOf = (/** @type {Token} */ { number }) => this.playback.messages[number].lane;
    const ofLane = new Map(scene.culprits.toReversed().map((culprit) => [laneOf(culprit), culprit]));
    const { pool } = this.playback;
    const ofWorker = (/** @type {number} */ lane) => {
      const message = this.ordering === "partitioned" ? scene.jobs[lane % Math.max(pool[lastBy(pool, time)][1], 1)].message : null;
      return scene.culprits.find(({ number }) => number === message);
    };
    /** @type {Set<Token>} */
    const blocking = new Set();
    for (const place of UNRUN) {
      for (const token of scene.places[place].filter((token) => this.#mayBeBlocked(token, time))) {
        const culprit = ofLane.get(laneOf(token)) ?? ofWorker(laneOf(token));
        if (!culprit || culprit === token) continue;
        token.isBlocked = true;
        scene.blocked[place]++;
        blocking.add(culprit);
      }
    }
    scene.culprits = [...blocking];
  }

  /** A crowd's culprits may not be drawn, and its desks stand for shares of the pool. @type {(scene: Scene, frame: Frame, time: number) => void} */
  #addCrowd(scene, [, counts, blocked, workers], time) {
    scene.culprits = [];
    scene.blocked.queued = Math.min(blocked, counts.queued);
    for (const token of scene.places.queued) token.isBlocked = blocked > 0 && this.#mayBeBlocked(token, time);
    for (const [use, mean] of Object.entries(workers)) scene.uses[use] = Math.round(mean);
    const each = Math.max(this.seated / CROWD_DESKS, 1);
    const busy = Object.entries(scene.uses).flatMap(([use, count]) => Array(Math.ceil(count / each)).fill({ use, message: null, progress: 1 }));
    const rest = (/** @type {number} */ desk) => job([], time, desk * each < scene.pool);
    scene.jobs = Array.from({ length: Math.round(this.seated / each) }, (_, desk) => busy[desk] ?? rest(desk));
    for (const [index, token] of scene.places.delivered.entries()) {
      token.worker = index % scene.jobs.length;
      if (index === token.worker) scene.jobs[index] = { ...scene.jobs[index], message: token.number };
    }
  }
}

/** @type {(shift: Spell[], time: number, isInPool: boolean) => Job} */
function job(shift, time, isInPool) {
  const spell = shift[lastBy(shift, time)];
  if (!spell || spell[1] <= time) return { use: isInPool ? "idle" : "absent", message: null, progress: 0 };
  const [from, to, , message, use] = spell;
  return { use, message, progress: (time - from) / (to - from) };
}
