// The charts of one result, or of two. They are laid out for the width that they get, so that their
// text is as large as the page's on a phone and on a projector.

/** @import { Chart, Result } from "./api.js" */
import { badge, box, choice, make } from "./dom.js";

/** @type {Record<string, string>} Shorter than the charts' own titles. */
const TABS = { timeline: "Timeline", worker_time: "Worker time", dlq_depth: "DLQ depth", blocking: "Blocking", latency: "Latency" };
const [NARROWEST, WIDEST] = [320, 960];
/** A card's padding and border, on both sides. */
const FRAME_REM = 1.5;

const tabs = box("chart-choice");
/** @type {Result[]} */
let shown = [];
let wanted = "backlog";

/** The width to draw a chart for, in pixels of a page whose rem is 16 of them. */
export function chartWidth() {
  const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
  return Math.min(Math.max(Math.round((box("results").clientWidth / rem - FRAME_REM) * 16), NARROWEST), WIDEST);
}

/** @param {Chart} chart */
export const picture = ({ title, svg }) =>
  make("img", { className: "chart", alt: title, src: `data:image/svg+xml,${encodeURIComponent(svg)}` });

/** @param {Result[]} results the pinned one first, if there is one */
export function show(results) {
  shown = results;
  box("charting").hidden = results.every(({ charts }) => charts.length === 0);
  const titles = new Map(shown.flatMap(({ charts }) => charts.map(({ name, title }) => [name, title])));
  const names = [...titles.keys()];
  const chosen = titles.has(wanted) ? wanted : names[0];
  // Building the buttons anew would take the focus from them.
  if (tabs.dataset.names !== names.join()) {
    tabs.dataset.names = names.join();
    tabs.replaceChildren(...[...titles].map(([name, title]) => choice("chart", name, TABS[name] ?? title)));
  }
  for (const input of tabs.querySelectorAll("input")) input.checked = input.value === chosen;
  const figures = shown.map(({ charts }, index) => {
    const chart = charts.find(({ name }) => name === chosen);
    return make("figure", {}, badge(index, shown), chart ? picture(chart) : make("p", { className: "note" }, "This result has no such chart."));
  });
  // Until a picture is decoded it has no height, and the page would jump.
  const pictures = figures.flatMap((figure) => [...figure.querySelectorAll("img")]);
  const tab = wanted;
  Promise.allSettled(pictures.map((picture) => picture.decode())).then(() => {
    if (results === shown && tab === wanted) box("charts").replaceChildren(...figures);
  });
}

/** @param {() => void} onResize called when the charts need drawing for another width */
export function mount(onResize) {
  tabs.addEventListener("change", ({ target }) => {
    if (target instanceof HTMLInputElement) wanted = target.value;
    show(shown);
  });
  let drawnFor = chartWidth();
  addEventListener("resize", () => {
    if (Math.abs(chartWidth() / drawnFor - 1) < 0.15) return;
    drawnFor = chartWidth();
    onResize();
  });
}
