// What the page asks of the library, and the shapes of its answers. Times are in simulated seconds.

import { send } from "./transport.js";

/**
 * @typedef {{name: string, text: string}} Source
 * @typedef {{id: string, group: string, title: string, source: Source}} Entry
 * @typedef {{opening: string, entries: Entry[], lessons: {number: number, title: string}[], most_bytes: number}} Catalog
 * @typedef {{message: string, line?: number | null, help?: string | null}} Mistake
 * @typedef {{value: string, is_locked: boolean, barred: string[], former: string[], note: string | null}} Control
 * @typedef {{text: string, controls?: Record<string, Control>, mistake?: Mistake}} Edited
 *
 * @typedef {{number: number, text: string, figure: string}} Question
 * @typedef {{source: Source, settings: [string, string][], follow: string | null, questions: Question[]}} Step
 * @typedef {{number: number, seed: string, story: string[], steps: Step[]}} Worksheet
 *
 * @typedef {"queued" | "delivered" | "waiting" | "done" | "dead" | "lost"} Place
 * @typedef {Record<Place, number>} Counts
 * @typedef {[at: number, place: Place, attempts: number, worker: number]} Move
 * @typedef {[from: number, to: number, worker: number, message: number | null, use: string]} Spell
 * @typedef {[at: number, counts: Counts, blocked: number, workers: Record<string, number>]} Frame
 * @typedef {{name: string, lane: number, poison_from: number | null, first_run_at: number | null,
 *   failing_from: number | null, left_lane_at: number | null, was_blocked: boolean, moves: Move[]}} Journey
 * @typedef {{start: number, end: number, is_cut: boolean, one_in: number | null, workers: number,
 *   pool: [at: number, workers: number][], dead_letters_hold_lanes: boolean,
 *   marks: [at: number, until: number | null, label: string][], messages: Journey[], spells: Spell[],
 *   frames: Frame[]}} Playback a crowd has `one_in` and `frames`, and any other has `spells`
 *
 * @typedef {{heading: string, html: string}} Section the library has escaped all the text in `html`
 * @typedef {{name: string, title: string, svg: string}} Chart
 * @typedef {{title: string, verdict: string[], passed: boolean, sections: Section[], charts: Chart[], sheets: string[]}} Report
 * @typedef {{metric: string, label: string, meaning: string, mean: number | null, shown: string,
 *   caption: string, detail: string}} Figure `detail` goes in the caption's `{}`
 * @typedef {Report & {queue: string, policy: string, workload: string, ordering: string, replications: number,
 *   replications_wanted: number, figures: Figure[], lesson_figures: Record<string, string>,
 *   playback?: Playback, no_playback?: string, story?: Section, no_story?: Mistake}} Result
 * @typedef {{chart_width: number, follow: string | null}} View
 */

/** Why there is no answer. */
class Refusal extends Error {
  /** @param {Mistake} mistake */
  constructor(mistake) {
    super(mistake.message);
    this.mistake = mistake;
  }
}

/** @type {(error: unknown) => Mistake} */
export const mistakeOf = (error) => (error instanceof Refusal ? error.mistake : { message: String(error) });

/** @type {Map<string, File>} The files that the user has opened, by name. */
export const files = new Map();

/** @type {(request: object, signal?: AbortSignal) => Promise<Response>} */
async function ask(request, signal) {
  const response = await send(request, [...files.values()], signal);
  if (!response.ok) throw new Refusal(await response.json());
  return response;
}

/** @type {() => Promise<Catalog>} */
export const catalog = async () => (await ask({ ask: "catalog" })).json();

/** @type {(number: number, seed: string) => Promise<Worksheet>} */
export const lesson = async (number, seed) => (await ask({ ask: "lesson", number, seed })).json();

/** @type {(source: Source, changes: Record<string, string>) => Promise<Edited>} */
export const edit = async (source, changes) => (await ask({ ask: "edit", source, changes })).json();

/** @type {(source: Source, view: View, preview: boolean, signal: AbortSignal) => Promise<Result>} */
export const run = async (source, view, preview, signal) =>
  (await ask({ ask: "run", source, view: { ...view, preview } }, signal)).json();

/** @type {(command: "check" | "tune", source: Source, chart_width: number, signal: AbortSignal) => Promise<Report & {text?: string | null}>} */
export const advice = async (command, source, chart_width, signal) =>
  (await ask({ ask: command, source, chart_width }, signal)).json();

/** @type {(source: Source, name: string) => Promise<Blob>} */
export const sheet = async (source, name) => (await ask({ ask: "sheet", source, name })).blob();
