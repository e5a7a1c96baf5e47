// Draws one playback on a canvas: the queue, the workers, and where messages go from there.

/**
 * @import { Counts, Place } from "./api.js"
 * @import { Area, Shape, Spot } from "./layout.js"
 * @import { Film, Scene, Token } from "./scene.js"
 * @import { Pen } from "./tokens.js"
 * @typedef {{start: number, end: number, peaks: Counts, level: number, followed: string | null}} Scale what the stages on show have in common
 */
import { drawCurve } from "./curve.js";
import { make } from "./dom.js";
import { HEIGHT, areas, spots } from "./layout.js";
import { COLOURS, drawHalo, drawToken, panel, stroke, write } from "./tokens.js";
import { drawDesks, wordFor } from "./workers.js";

const NARROWEST = 390;
/** @type {[Exclude<Place, "delivered">, string, Shape][]} */
const PLACES = [
  ["done", "Done", "pile"],
  ["lost", "Lost", "pile"],
  ["dead", "DLQ", "pile"],
  ["queued", "Queue", "line"],
  ["waiting", "Waiting to retry", "ringed line"],
];
/** More threads than this, from the barrier to its culprits, would be a tangle. */
const MOST_THREADS = 4;

export class Stage {
  canvas = make("canvas", { role: "img" });
  /** @type {Map<number, Spot>} Where each message was last drawn, so that it can glide. */
  #drawn = new Map();
  /** @type {Token[]} */
  #tokens = [];
  #zoom = 1;

  /**
   * @param {Film} film
   * @param {Scale} scale
   * @param {number} time
   * @param {number} glide the share of its way that each message covers now; 1 jumps
   * @returns {boolean} whether any message is still on its way
   */
  draw(film, scale, time, glide) {
    const { pen, width } = this.#clear();
    const [scene, hasLost] = [film.at(time), scale.peaks.lost > 0 || film.rows.some(([, { lost }]) => lost > 0)];
    const [area, { counts, blocked }] = [areas(width, hasLost), scene];
    /** @type {[Token, Spot, Place][]} */
    const targets = [];
    for (const [place, label, shape] of PLACES.filter(([place]) => place !== "lost" || hasLost)) {
      const [heading, count] = [headingOf(place, label, scene), counts[place].toLocaleString("en")];
      const isWide = place === "waiting" && area.waiting.width > 240;
      // Waiting messages gather at the right, where their rings would run into the count.
      drawArea(pen, area[place], isWide ? `${heading}: ${count}` : heading, isWide ? "" : count, blocked[place] > 0);
      const spotOf = spots(area[place], scale.peaks[place], shape);
      for (const [index, token] of scene.places[place].entries()) {
        const spot = spotOf(index);
        if (spot) targets.push([token, spot, place]);
      }
    }
    const busy = `${Math.min(Object.values(scene.uses).reduce((sum, count) => sum + count, 0), scene.pool)}/${scene.pool}`;
    drawArea(pen, area.delivered, area.delivered.width < 90 + 9 * busy.length ? "Busy" : "Workers", busy, false);
    for (const [token, spot] of drawDesks(pen, area.delivered, scene)) targets.push([token, spot, "delivered"]);
    drawCurve(pen, area.curve, film, scale, time);

    const isMoving = this.#glide(targets, glide);
    const culprits = scene.culprits.slice(0, MOST_THREADS).flatMap(({ number }) => this.#drawn.get(number) ?? []);
    drawGate(pen, area.gate, blocked.queued / Math.max(counts.queued, 1), blocked.queued > 0 ? culprits : []);
    for (const [token, target, place] of targets) {
      const spot = this.#drawn.get(token.number) ?? target;
      if (token.name === scale.followed) drawHalo(pen, spot);
      drawToken(pen, token, spot, place);
    }
    this.#tokens = scene.tokens;
    this.canvas.ariaLabel = described(scene);
    return isMoving;
  }

  /** The name of the message at a point of the canvas. @type {(x: number, y: number) => string | undefined} */
  messageAt(x, y) {
    const isThere = (/** @type {Spot} */ spot) => Math.hypot(spot.x - x / this.#zoom, spot.y - y / this.#zoom) <= spot.radius + 1;
    const [number] = [...this.#drawn].find(([, spot]) => isThere(spot)) ?? [-1];
    return this.#tokens[number]?.name;
  }

  /** Sizes the canvas to its place on the page, and scales it to the stage's units. */
  #clear() {
    const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
    const pixels = Math.max(this.canvas.clientWidth, 1);
    const zoom = (this.#zoom = Math.min(pixels / NARROWEST, (rem / 16) * (pixels > 44 * rem ? 1.15 : 1)));
    this.canvas.style.height = `${Math.round(HEIGHT * zoom)}px`;
    // Setting a canvas's size also wipes it.
    this.canvas.width = Math.round(pixels * devicePixelRatio);
    this.canvas.height = Math.round(HEIGHT * zoom * devicePixelRatio);
    const pen = /** @type {Pen} */ (this.canvas.getContext("2d"));
    pen.scale(zoom * devicePixelRatio, zoom * devicePixelRatio);
    return { pen, width: pixels / zoom };
  }

  /** @type {(targets: [Token, Spot, Place][], glide: number) => boolean} */
  #glide(targets, glide) {
    const before = this.#drawn;
    let isMoving = false;
    this.#drawn = new Map();
    for (const [{ number }, to, place] of targets) {
      const from = before.get(number) ?? (place === "queued" || place === "delivered" ? { ...to, x: 0 } : to);
      const step = (/** @type {keyof Spot} */ key) => from[key] + (to[key] - from[key]) * glide;
      const now = { x: step("x"), y: step("y"), radius: step("radius") };
      const hasArrived = Math.hypot(now.x - to.x, now.y - to.y) < 0.3;
      this.#drawn.set(number, hasArrived ? to : now);
      isMoving ||= !hasArrived;
    }
    return isMoving;
  }
}

/** What a screen reader is told. @param {Scene} scene */
function described({ counts, blocked, uses }) {
  const some = (/** @type {Place} */ place) => (blocked[place] > 0 ? `, ${blocked[place]} of them blocked` : "");
  const workers = Object.entries(uses).flatMap(([use, count]) => (count > 0 ? `${count} ${wordFor(use)}` : []));
  return (
    `${counts.queued} queued${some("queued")}; ${counts.delivered} with workers${some("delivered")}; ` +
    `${counts.waiting} waiting to retry${some("waiting")}; ${counts.done} done; ${counts.dead} in the DLQ; ${counts.lost} lost. ` +
    `Workers: ${workers.join(", ") || "all idle"}`
  );
}

/** @type {(place: Place, label: string, scene: Scene) => string} */
function headingOf(place, label, { counts, blocked }) {
  if (blocked[place] === 0) return label;
  const share = blocked[place] === counts[place] ? "All" : blocked[place].toLocaleString("en");
  return place === "queued" ? `${share} blocked` : `Waiting (${share.toLowerCase()} blocked)`;
}

/** @type {(pen: Pen, area: Area, label: string, count: string, hasBlocked: boolean) => void} */
function drawArea(pen, area, label, count, hasBlocked) {
  const [left, right, middle] = [area.x + 10, area.x + area.width - 10, area.y + 18];
  panel(pen, area, 8, hasBlocked ? COLOURS.blockedPale : COLOURS.desk);
  const size = count.includes("/") || count.length > (area.width < 115 ? 2 : 3) ? 14 : 20;
  write(pen, count, right, middle, { size, colour: COLOURS.ink, align: "right" });
  const room = right - left - pen.measureText(count).width - 3;
  write(pen, label, left, middle, { size: 14, colour: hasBlocked ? COLOURS.blockedEdge : COLOURS.grey, room });
}

/**
 * An arrow, or a barrier as long as the share of the queue that it blocks, tied to its culprits.
 * @type {(pen: Pen, gate: Area, share: number, culprits: Spot[]) => void}
 */
function drawGate(pen, gate, share, culprits) {
  const [x, y] = [gate.x + gate.width / 2, gate.y + gate.height / 2];
  pen.beginPath();
  if (share === 0) {
    for (const [right, down] of [[-3, -7], [4, 0], [-3, 7]]) pen.lineTo(x + right, y + down);
    return stroke(pen, COLOURS.edge, 2.5);
  }
  const reach = (share * gate.height) / 2;
  for (const culprit of culprits) {
    pen.moveTo(x, y + Math.min(Math.max(culprit.y - y, -reach), reach));
    pen.quadraticCurveTo(x, culprit.y, culprit.x, culprit.y);
  }
  stroke(pen, COLOURS.poison, 2, [5, 4]);
  panel(pen, { x: x - 4, y: y - reach, width: 8, height: 2 * reach }, 4, COLOURS.poison);
  panel(pen, { x: x - 11, y: y - 11, width: 22, height: 22 }, 11, COLOURS.poison);
  stroke(pen, COLOURS.paper, 1.5);
  panel(pen, { x: x - 7, y: y - 2, width: 14, height: 4 }, 1, COLOURS.paper);
}
