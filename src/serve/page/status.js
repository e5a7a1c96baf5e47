// How far the results have come, and what stops them.

/** @import { Mistake, Result } from "./api.js" */
import { box, capitalized, explained, make } from "./dom.js";
import * as editor from "./editor.js";

/** @type {(state: string, shown: Result[]) => string} */
function status(state, shown) {
  if (state === "refused") return shown.length > 0 ? "These results are from before the last change." : "No results.";
  if (state === "running") return "Simulating…";
  if (state === "preview") return "Preview from one replication; running the rest…";
  const [first, second = first] = shown.map(({ replications }) =>
    replications === 1 ? "one run, so no intervals." : `means of ${replications} replications, ± their 95% intervals.`,
  );
  return first === second ? capitalized(first ?? "") : `Pinned: ${first} Current: ${second}`;
}

/** @type {(state: string, shown: Result[]) => void} */
export function showProgress(state, shown) {
  box("results").dataset.state = state;
  box("status").textContent = status(state, shown);
}

/** @param {Mistake | null} mistake */
export function showProblem(mistake) {
  const [paragraphs, line] = [mistake ? explained(mistake) : [], mistake?.line];
  if (line) paragraphs[0].prepend(make("button", { type: "button", onclick: () => editor.goTo(line) }, `Line ${line}`));
  box("problem").hidden = !mistake;
  box("problem").replaceChildren(...paragraphs);
}
