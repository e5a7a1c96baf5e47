// The strip under a stage: the messages that wait and the DLQ so far, over the scenario's events.

/**
 * @import { Counts } from "./api.js"
 * @import { Area } from "./layout.js"
 * @import { Film } from "./scene.js"
 * @import { Scale } from "./stage.js"
 * @import { Pen } from "./tokens.js"
 */
import { COLOURS, panel, stroke, write } from "./tokens.js";

/** Room for the events' names. */
const HEADROOM = 15;
const LOWEST_TOP = 5;

/** @type {(pen: Pen, area: Area, film: Film, scale: Scale, time: number) => void} */
export function drawCurve(pen, { x, y, width, height }, film, { start, end, level }, time) {
  const across = (/** @type {number} */ at) => x + width * Math.min(Math.max((at - start) / (end - start), 0), 1);
  const floor = y + height - 1;
  let written = -Infinity;
  for (const [at, until, label] of film.playback.marks.toSorted((a, b) => a[0] - b[0])) {
    if (at > end || (until ?? at) < start) continue;
    const band = { x: across(at), y, width: Math.max(across(until ?? at) - across(at), 1), height };
    panel(pen, band, 0, until === null ? COLOURS.edge : COLOURS.poisonPale);
    const left = Math.min(Math.max(band.x + 4, written + 6), x + width - 7 * label.length);
    if (left < written) continue;
    write(pen, label, left, y + 7, { size: 12, colour: COLOURS.grey });
    written = left + pen.measureText(label).width;
  }

  const trace = (/** @type {(counts: Counts) => number} */ count) => {
    let top = floor;
    pen.beginPath();
    pen.moveTo(x, floor);
    for (const [at, counts] of film.rows) {
      if (at > time) break;
      pen.lineTo(across(at), top);
      top = floor - ((height - HEADROOM) * count(counts)) / Math.max(level, LOWEST_TOP);
      pen.lineTo(across(at), top);
    }
    pen.lineTo(across(time), top);
  };
  trace(({ queued, waiting }) => queued + waiting);
  stroke(pen, COLOURS.good, 2.5);
  pen.lineTo(across(time), floor);
  pen.fillStyle = COLOURS.goodPale;
  pen.fill();
  trace(({ dead }) => dead);
  stroke(pen, COLOURS.poison, 2, [4, 3]);
  panel(pen, { x, y: floor, width, height: 1 }, 0, COLOURS.edge);
  panel(pen, { x: Math.min(across(time), x + width - 2), y: y + HEADROOM, width: 2, height: height - HEADROOM }, 0, COLOURS.ink);
}
