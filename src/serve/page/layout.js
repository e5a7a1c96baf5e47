// Where things stand on a stage. Lengths are in the stage's own units, about a pixel each.

/**
 * @typedef {{x: number, y: number, width: number, height: number}} Area
 * @typedef {{x: number, y: number, radius: number}} Spot
 * @typedef {"line" | "ringed line" | "pile"} Shape
 */

export const HEIGHT = 356;
const GAP = 8;
/** Between the queue and the workers, with room for the barrier. */
const GATE = 22;
const UPPER = 200;
const LOWER = 82;
const HEADING = 32;
const PADDING = 7;
const LARGEST_CELL = 34;
const SMALLEST_CELL = 7;

/**
 * @param {number} width
 * @param {boolean} hasLost whether any message is ever lost
 */
export function areas(width, hasLost) {
  const out = Math.max(96, Math.round(width * 0.22));
  const workers = Math.max(108, Math.round(width * 0.25));
  const queue = width - out - workers - GAP - GATE;
  const upper = { y: 0, height: UPPER };
  const lower = { y: UPPER + GAP, height: LOWER };
  const curveTop = lower.y + LOWER + GAP;
  return {
    queued: { ...upper, x: 0, width: queue },
    delivered: { ...upper, x: queue + GATE, width: workers },
    done: { ...upper, x: width - out, width: out },
    waiting: { ...lower, x: 0, width: hasLost ? queue + GATE - GAP : width - out - GAP },
    lost: { ...lower, x: queue + GATE, width: workers },
    dead: { ...lower, x: width - out, width: out },
    gate: { ...upper, x: queue, width: GATE },
    curve: { x: 0, y: curveTop, width, height: HEIGHT - curveTop },
  };
}

/** @type {(area: Area) => Area} */
const inside = ({ x, y, width, height }) => ({
  x: x + PADDING,
  y: y + HEADING,
  width: width - 2 * PADDING,
  height: height - HEADING - PADDING,
});

/**
 * The spot of each message in an area, as large as lets `peak` of them fit; null for those that do not.
 * A line winds away from the workers, so that each message only ever steps to the next spot.
 * @param {Area} area
 * @param {number} peak
 * @param {Shape} shape
 * @returns {(index: number) => Spot | null}
 */
export function spots(area, peak, shape) {
  const { x, y, width, height } = inside(area);
  let cell = shape === "ringed line" ? height : LARGEST_CELL;
  while (cell > SMALLEST_CELL && Math.floor(width / cell) * Math.floor(height / cell) < peak) cell--;
  const [columns, rows] = [Math.floor(width / cell), Math.floor(height / cell)];
  const radius = cell * (shape === "ringed line" ? 0.33 : 0.42);
  return (index) => {
    if (index >= columns * rows) return null;
    if (shape === "pile") {
      const left = x + (width - columns * cell) / 2;
      return { x: left + ((index % columns) + 0.5) * cell, y: y + height - (Math.floor(index / columns) + 0.5) * cell, radius };
    }
    const column = Math.floor(index / rows);
    const row = column % 2 === 0 ? index % rows : rows - 1 - (index % rows);
    return { x: x + width - (column + 0.5) * cell, y: y + (height - rows * cell) / 2 + (row + 0.5) * cell, radius };
  };
}

/**
 * A desk for each worker: rows if they are few, and else a grid.
 * @param {Area} area
 * @param {number} count
 * @returns {(Area & {seat: Spot})[]}
 */
export function desks(area, count) {
  const { x, y, width, height } = inside(area);
  const columns = count <= 7 ? 1 : Math.ceil(Math.sqrt((count * width) / height));
  const [across, down] = [width / columns, Math.min(44, height / Math.ceil(count / columns))];
  return Array.from({ length: count }, (_, worker) => {
    const desk = { x: x + (worker % columns) * across + 1.5, y: y + Math.floor(worker / columns) * down + 1.5, width: across - 3, height: down - 3 };
    const radius = Math.min(14, desk.height * 0.4, desk.width * 0.4);
    return { ...desk, seat: { x: desk.x + (columns === 1 ? radius + 6 : desk.width / 2), y: desk.y + desk.height / 2, radius } };
  });
}
