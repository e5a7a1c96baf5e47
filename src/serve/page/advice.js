// What `check` says of the scenario, after every change, and what `tune` says, when it is asked.

/** @import { Report, Source } from "./api.js" */
import * as api from "./api.js";
import { chartWidth, picture } from "./charts.js";
import { box, explained, find, make, section, sentences } from "./dom.js";

/** A drag then costs one check, and not one for each stop. */
const PAUSE_MS = 150;

const button = find("tune-start", HTMLButtonElement);
/** @type {Source} */
let source = { name: "", text: "" };
const aborts = { check: new AbortController(), tune: new AbortController() };
/** @type {(text: string) => void} */
let onAdvised = () => {};
let timer = 0;

/** @type {(command: "check" | "tune", state: string, content?: Node[]) => void} */
function show(command, state, content) {
  box(command).dataset.progress = state;
  if (content) box(`${command}-answer`).replaceChildren(...content);
  if (command === "tune") button.textContent = state === "running" ? "Stop" : "Find the cap";
}

/**
 * The verdict, and the first section if it has the answer. The rest is folded away.
 * @type {(report: Report, leads: boolean) => Node[]}
 */
function laidOut({ verdict, sections, charts }, leads) {
  const parts = sections.map(section);
  const lead = parts.splice(0, Number(leads));
  return [...sentences(verdict), ...lead, make("details", {}, make("summary", {}, "Figures and charts"), ...parts, ...charts.map(picture))];
}

/** @param {"check" | "tune"} command */
async function ask(command) {
  const { signal } = (aborts[command] = new AbortController());
  try {
    const { text, ...report } = await api.advice(command, source, chartWidth(), signal);
    if (signal.aborted) return;
    const content = laidOut(report, command === "tune" ? report.passed : report.sections[0]?.heading === "Hazards");
    if (text) content.splice(-1, 0, make("button", { type: "button", onclick: () => onAdvised(text) }, "Use these settings"));
    show(command, "final", content);
  } catch (error) {
    if (!signal.aborted) show(command, "refused", explained(api.mistakeOf(error)));
  }
}

function stopTuning() {
  aborts.tune.abort();
  show("tune", "idle", []);
}

/** Drops the advice on the last scenario, and checks this one. @param {Source} newer */
export function renew(newer) {
  source = newer;
  stopTuning();
  aborts.check.abort();
  show("check", "running");
  clearTimeout(timer);
  timer = setTimeout(ask, PAUSE_MS, "check");
}

/** @param {(text: string) => void} onUse */
export function mount(onUse) {
  onAdvised = onUse;
  button.addEventListener("click", () => {
    if (box("tune").dataset.progress === "running") return stopTuning();
    show("tune", "running", [make("p", { className: "note" }, "Searching… Any change to the scenario stops it.")]);
    ask("tune");
  });
}
