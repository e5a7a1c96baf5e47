// The figures, verdict and full report, of one result or of two side by side.

/** @import { Figure, Result } from "./api.js" */
import { badge, box, find, make, section, sentences } from "./dom.js";

const more = find("more", HTMLDetailsElement);
/** @type {Result[]} */
let shown = [];

/** @param {Figure[]} sides the same figure on each side */
function tile(sides) {
  const [{ label, meaning, metric, caption }] = sides;
  const largest = Math.max(...sides.map(({ mean }) => mean ?? 0));
  const cells = sides.flatMap(({ mean, shown }, index) => {
    const value = make("p", { className: "shown" }, shown);
    value.dataset.mean = String(mean);
    if (sides.length === 1) return value;
    const length = make("div");
    length.style.width = `${largest > 0 ? (100 * Math.max(mean ?? 0, 0)) / largest : 0}%`;
    const bar = make("div", { className: index === 0 ? "bar pinned" : "bar" }, length);
    return [make("p", { className: "who" }, index === 0 ? "Pinned" : "Current"), value, bar];
  });
  const body = make("div", { className: sides.length > 1 ? "pair" : "" }, ...cells);
  const details = [...new Set(sides.map(({ detail }) => detail))].join(" → ");
  const note = make("p", { className: "note" }, caption.replace("{}", details));
  return make("div", { id: metric, className: "card", title: meaning }, make("h2", {}, label), body, note);
}

function showReports() {
  const reports = more.open ? shown.map(({ sections }, index) => make("div", {}, badge(index, shown), ...sections.map(section))) : [];
  box("reports").replaceChildren(...reports);
}

/** @param {Result[]} results the pinned one first, if there is one */
export function show(results) {
  shown = results;
  const tiles = (results[0]?.figures ?? []).map((_, row) => tile(results.map(({ figures }) => figures[row])));
  box("figures").replaceChildren(...tiles);
  const verdicts = results.map(({ verdict }, index) => {
    const paragraphs = sentences(verdict);
    paragraphs[0]?.prepend(badge(index, results));
    return make("div", { className: "card" }, ...paragraphs);
  });
  box("verdicts").replaceChildren(...verdicts);
  more.hidden = results.length === 0;
  showReports();
}

more.addEventListener("toggle", showReports);
