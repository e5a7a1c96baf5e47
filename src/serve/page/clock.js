// Simulated time in words.

/** From here on, a time has hours and minutes. */
const LONG_SECONDS = 120;
const NANOSECOND_DECIMALS = 9;

/**
 * `18.5`, or `0:07:12` and `3d 0:07:12` on a clock that goes on to a long `end`.
 * @type {(time: number, end: number, decimals: number) => string}
 */
function digits(time, end, decimals) {
  if (end < LONG_SECONDS) return time.toFixed(decimals);
  const [whole, ...fraction] = time.toFixed(decimals).split(".");
  const part = (/** @type {number} */ length, most = Infinity) => Math.floor(Number(whole) / length) % most;
  const days = part(86400) > 0 ? `${part(86400).toLocaleString("en")}d ` : "";
  const within = [part(60, 60), part(1, 60)].map((count) => String(count).padStart(2, "0"));
  return [`${days}${part(3600, 24)}:${within.join(":")}`, ...fraction].join(".");
}

/**
 * The time and the end, with enough decimals to tell the time from its `neighbours`.
 * @type {(time: number, span: {start: number, end: number}, neighbours: number[]) => string}
 */
export function clock(time, { start, end }, neighbours) {
  const fewest = Math.min(Math.max(2 - Math.floor(Math.log10(end - start)), 0), NANOSECOND_DECIMALS);
  let decimals = fewest;
  const readsAlike = (/** @type {number} */ other) => other !== time && other.toFixed(decimals) === time.toFixed(decimals);
  while (decimals < NANOSECOND_DECIMALS && neighbours.some(readsAlike)) decimals++;
  return `${digits(time, end, decimals)} / ${digits(end, end, fewest)}${end < LONG_SECONDS ? " s" : ""}`;
}
