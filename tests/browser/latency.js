// Measures how soon results follow a slider: node tests/browser/latency.js [ID]...
// RETRYSIM names the binary that serves the page, or RETRYSIM_PAGE the one-file page.

import { pick, start } from "./harness.js";

const MOVES = 3;

const playground = await start();
const page = await playground.open();

/**
 * Runs in the page: moves the first slider that is free, and times the first figures and the final ones.
 * @param {number} step
 * @returns {Promise<number[]>}
 */
function move(step) {
  const slider = /** @type {HTMLInputElement} */ (document.querySelector("#max_attempts:enabled") ?? document.querySelector("#poison_rate"));
  const results = /** @type {HTMLElement} */ (document.getElementById("results"));
  const began = performance.now();
  let first = 0;
  slider.stepUp(step);
  slider.dispatchEvent(new Event("input"));
  return new Promise((resolve) => {
    new MutationObserver((_, observer) => {
      if (results.dataset.state === "running") return;
      first ||= performance.now() - began;
      if (results.dataset.state === "preview") return;
      observer.disconnect();
      resolve([first, performance.now() - began]);
    }).observe(results, { attributes: true });
  });
}

/** @param {number[]} values */
const median = (values) => Math.round(values.toSorted((a, b) => a - b)[values.length >> 1]);

const all = await page.locator("#picker option").evaluateAll((options) => options.map(({ value }) => value));
console.log("scenario,first_figures_ms,final_figures_ms");
for (const id of process.argv.length > 2 ? process.argv.slice(2) : all) {
  await pick(page, id);
  const times = [];
  for (let count = 0; count < MOVES; count++) times.push(await page.evaluate(move, count % 2 ? 1 : -1));
  console.log([id, median(times.map(([first]) => first)), median(times.map(([, final]) => final))].join());
}
await playground.stop();
