// How a message is drawn. Its shape says as much as its colour: round, a diamond for poison, and
// square while it is blocked.

/**
 * @import { Area, Spot } from "./layout.js"
 * @import { Token } from "./scene.js"
 * @typedef {CanvasRenderingContext2D} Pen
 * @typedef {{size: number, colour: string, align?: CanvasTextAlign, isBold?: boolean, room?: number}} Lettering
 */

const style = getComputedStyle(document.documentElement);
const colour = (/** @type {string} */ name) => style.getPropertyValue(`--${name}`).trim();

export const COLOURS = {
  ink: colour("ink"),
  grey: colour("grey"),
  edge: colour("edge"),
  rule: colour("rule"),
  paper: colour("paper"),
  desk: colour("desk"),
  good: colour("good"),
  goodPale: colour("good-pale"),
  poison: colour("poison"),
  poisonPale: colour("poison-pale"),
  followed: colour("followed"),
  blocked: colour("blocked"),
  blockedEdge: colour("blocked-edge"),
  blockedPale: colour("blocked-pale"),
};
const FONT = style.fontFamily;

/** @type {(pen: Pen, text: string, x: number, y: number, lettering: Lettering) => void} */
export function write(pen, text, x, y, { size, colour, align = "left", isBold = true, room }) {
  Object.assign(pen, { font: `${isBold ? 700 : 400} ${size}px ${FONT}`, fillStyle: colour, textAlign: align, textBaseline: "middle" });
  pen.fillText(text, x, y + size * 0.05, room);
}

/** @type {(pen: Pen, area: Area, corner: number, fill: string) => void} */
export function panel(pen, { x, y, width, height }, corner, fill) {
  pen.beginPath();
  pen.roundRect(x, y, width, height, corner);
  pen.fillStyle = fill;
  pen.fill();
}

/** @type {(pen: Pen, colour: string, width: number, dashes?: number[]) => void} */
export function stroke(pen, colour, width, dashes = []) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.setLineDash(dashes);
  pen.stroke();
}

/** @type {(pen: Pen, spot: Spot, fill: string) => void} */
function disc(pen, { x, y, radius }, fill) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = fill;
  pen.fill();
}

/** @type {(pen: Pen, token: Token, spot: Spot, place: string) => void} */
export function drawToken(pen, token, spot, place) {
  const { x, y, radius } = spot;
  const isSquare = token.isBlocked && !token.isPoison;
  if (place === "waiting") drawWait(pen, spot, token.progress);
  if (token.isPoison) {
    const reach = radius * 1.18;
    pen.beginPath();
    for (const [right, down] of [[0, -reach], [reach, 0], [0, reach], [-reach, 0]]) pen.lineTo(x + right, y + down);
    pen.fillStyle = COLOURS.poison;
    pen.fill();
  } else if (isSquare) {
    const half = radius * 0.95;
    panel(pen, { x: x - half, y: y - half, width: 2 * half, height: 2 * half }, radius / 4, COLOURS.blocked);
    stroke(pen, COLOURS.blockedEdge, radius / 10);
  } else {
    disc(pen, spot, COLOURS.good);
  }
  if (radius < 9) return;
  // A long id would not fit. Its number tells it from its neighbours, or else its initial.
  const label = token.name.length <= 3 ? token.name : (token.name.match(/\d{1,3}$/)?.[0] ?? [...token.name][0]);
  const size = radius * (label.length > 2 ? 0.8 : 1);
  write(pen, label, x, y, { size, colour: isSquare ? COLOURS.ink : COLOURS.paper, align: "center" });
  if (place !== "done" && token.attempts > (place === "delivered" ? 1 : 0)) {
    const badge = { x: x + radius * 1.05, y: y - radius * 0.8, radius: radius * 0.55 };
    disc(pen, badge, COLOURS.ink);
    stroke(pen, COLOURS.paper, 1);
    const attempts = token.attempts > 99 ? "99+" : String(token.attempts);
    write(pen, attempts, badge.x, badge.y, { size: radius * (0.92 - 0.15 * attempts.length), colour: COLOURS.paper, align: "center" });
  }
}

/** Marks the message that is followed. @type {(pen: Pen, spot: Spot) => void} */
export function drawHalo(pen, spot) {
  disc(pen, { ...spot, radius: spot.radius * 1.3 + 4 }, COLOURS.followed);
}

/** A ring that closes as the wait runs out. @type {(pen: Pen, spot: Spot, progress: number) => void} */
function drawWait(pen, { x, y, radius }, progress) {
  disc(pen, { x, y, radius: radius * 1.28 }, COLOURS.paper);
  stroke(pen, COLOURS.rule, radius / 5);
  pen.beginPath();
  pen.arc(x, y, radius * 1.28, -Math.PI / 2, (2 * progress - 0.5) * Math.PI);
  stroke(pen, COLOURS.ink, radius / 5);
}
