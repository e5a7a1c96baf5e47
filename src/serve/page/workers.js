// The workers' desks on a stage, and the messages on them.

/**
 * @import { Area, Spot } from "./layout.js"
 * @import { Job, Scene, Token } from "./scene.js"
 * @import { Pen } from "./tokens.js"
 */
import { desks } from "./layout.js";
import { COLOURS, drawToken, panel, stroke, write } from "./tokens.js";

/** @type {Record<string, [word: string, fill: string]>} */
const USES = {
  useful: ["running", COLOURS.goodPale],
  failed: ["failing", "#f5b9c6"],
  asleep: ["asleep", "#f9dc95"],
  duplicate: ["duplicate", "#d9c8ec"],
  discarded: ["discarded", "#d9c8ec"],
  restart: ["restarting", "#b5e2d5"],
};

/** @param {string} use */
export const wordFor = (use) => USES[use]?.[0] ?? use;

/** Returns the spots of the messages that the workers hold. @type {(pen: Pen, area: Area, scene: Scene) => [Token, Spot][]} */
export function drawDesks(pen, area, { jobs, tokens, places }) {
  return desks(area, jobs.length).flatMap((desk, worker) => {
    const { message, use } = jobs[worker];
    const held = places.delivered.filter((token) => token.worker === worker);
    drawDesk(pen, desk, jobs[worker]);
    if (message !== null && use !== "restart" && !held.includes(tokens[message])) {
      // Its lease has ended, and the message has moved on without this copy.
      pen.globalAlpha = 0.45;
      drawToken(pen, { ...tokens[message], attempts: 0, isBlocked: false }, desk.seat, "delivered");
      pen.globalAlpha = 1;
    }
    // Prefetched messages and batch-mates wait along the desk's lower edge.
    const inHand = held.filter(({ number }) => number !== message);
    const radius = inHand.length <= 2 ? Math.max(desk.seat.radius * 0.5, 3) : 3;
    const step = Math.min(2 * radius + 2, (desk.width - 8) / inHand.length);
    return held.map((token) => {
      const index = inHand.indexOf(token);
      const waiting = { x: desk.x + desk.width - radius - 2 - index * step, y: desk.y + desk.height - radius - 1, radius };
      return /** @type {[Token, Spot]} */ ([token, index < 0 ? desk.seat : waiting]);
    });
  });
}

/** @type {(pen: Pen, desk: Area & {seat: Spot}, job: Job) => void} */
function drawDesk(pen, desk, { use, progress }) {
  if (use === "absent") return;
  const [word, fill] = USES[use] ?? [use, use === "idle" ? null : COLOURS.rule];
  panel(pen, desk, 6, fill ? COLOURS.paper : COLOURS.desk);
  if (fill) {
    pen.save();
    pen.clip();
    pen.fillStyle = fill;
    pen.fillRect(desk.x, desk.y, desk.width * progress, desk.height);
    pen.restore();
  }
  stroke(pen, use === "failed" ? COLOURS.poison : fill ? COLOURS.ink : COLOURS.edge, fill ? 1.5 : 1, fill ? [] : [3, 3]);
  if (desk.width < 80) return;
  const lettering = { size: word.length > 7 ? 11 : 13, colour: fill ? COLOURS.ink : COLOURS.grey, isBold: Boolean(fill) };
  write(pen, word, desk.x + desk.width - 7, desk.y + desk.height / 2, { ...lettering, align: "right", room: desk.width - 2 * desk.seat.radius - 16 });
}
