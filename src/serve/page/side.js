// One side of a comparison: a scenario and its newest result, first a preview and then in full.

import * as api from "./api.js";

/** How long a preview may finish before a newer one cancels it, so that a drag shows something. */
const GRACE_MS = 150;

export class Side {
  /** @type {api.Source | null} */
  source = null;
  /** @type {api.Result | null} */
  result = null;
  /** @type {api.Mistake | null} */
  mistake = null;
  /** @type {"running" | "preview" | "final" | "refused"} */
  state = "running";

  #wanted = 0;
  #abort = new AbortController();
  #preview = Promise.resolve();
  #onChange;

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.#onChange = onChange;
  }

  /** Whether `result` is that of `source`. */
  get isFresh() {
    return this.state === "preview" || this.state === "final";
  }

  /**
   * @param {api.Source} source
   * @param {api.View} view
   */
  async run(source, view) {
    const wanted = ++this.#wanted;
    Object.assign(this, { source, mistake: null, state: "running" });
    this.#onChange();
    await Promise.race([this.#preview, new Promise((wake) => setTimeout(wake, GRACE_MS))]);
    if (wanted !== this.#wanted) return;
    await (this.#preview = this.#ask(source, view, true, wanted));
    if (wanted === this.#wanted && this.state === "preview") await this.#ask(source, view, false, wanted);
  }

  /** Marks the result as out of date. What is under way may still finish, and be shown as such. */
  expire() {
    this.#wanted++;
    this.state = "running";
  }

  /** Gives up what is under way. */
  stop() {
    this.expire();
    this.#abort.abort();
  }

  /** @param {api.Mistake} mistake */
  refuse(mistake) {
    this.stop();
    Object.assign(this, { mistake, state: "refused" });
    this.#onChange();
  }

  /** @type {(source: api.Source, view: api.View, preview: boolean, wanted: number) => Promise<void>} */
  async #ask(source, view, preview, wanted) {
    this.#abort.abort();
    const { signal } = (this.#abort = new AbortController());
    let result;
    try {
      result = await api.run(source, view, preview, signal);
    } catch (error) {
      if (wanted === this.#wanted) this.refuse(api.mistakeOf(error));
      return;
    }
    if (signal.aborted) return;
    this.result = result;
    if (wanted === this.#wanted) this.state = result.replications < result.replications_wanted ? "preview" : "final";
    this.#onChange();
  }
}
