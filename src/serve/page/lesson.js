// A worksheet's steps, and the figures that its questions name, read from the result on show.

/**
 * @import { Place } from "./address.js"
 * @import { Result, Worksheet } from "./api.js"
 * @import { Work } from "./main.js"
 */
import * as api from "./api.js";
import { box, choice, find, make } from "./dom.js";

const [seed, steps] = [find("seed", HTMLInputElement), box("steps")];
/** @type {Map<string, Worksheet>} */
const worksheets = new Map();
/** @type {Place | null} */
let shown = null;

/** @param {{number: number, seed: string}} worksheet */
const keyOf = ({ number, seed }) => `${number} ${seed}`;

/** @param {Place} place */
const stepAt = (place) => worksheets.get(keyOf(place))?.steps[place.step - 1];

/**
 * A step as its worksheet has it; the last, if there are not that many.
 * @param {Place} place
 * @returns {Promise<Work>}
 */
export async function load(place) {
  const worksheet = worksheets.get(keyOf(place)) ?? (await api.lesson(place.number, place.seed));
  worksheets.set(keyOf(worksheet), worksheet);
  const lesson = { number: place.number, seed: worksheet.seed, step: Math.min(place.step, worksheet.steps.length) };
  const { source, follow } = worksheet.steps[lesson.step - 1];
  return { source, lesson, follow };
}

/** Whether this is a step with the text that its worksheet gives it. @param {Work} work */
export const isOwn = ({ source, lesson }) => lesson !== null && stepAt(lesson)?.source.text === source.text;

/**
 * @param {Work} work
 * @param {Result | null} result none while the one on show is of something else
 */
export function show(work, result) {
  const place = work.lesson;
  const step = place && stepAt(place);
  box("lesson").hidden = !step;
  if (!place || !step) return;
  if (!shown || keyOf(shown) !== keyOf(place)) showWorksheet(place);
  shown = place;
  for (const input of steps.querySelectorAll("input")) input.checked = input.value === String(place.step);
  const settings = step.settings.map(([key, value]) => make("code", {}, `${key} = ${value}`));
  box("step-settings").replaceChildren(settings.length > 0 ? "This step sets " : "This step runs the story as it is.", ...settings);
  box("step-changed").hidden = isOwn(work) && (!step.follow || step.follow === work.follow);
  const questions = step.questions.map(({ number, text, figure }) => {
    const value = make("b", {}, result ? result.lesson_figures[figure] || "none" : "…");
    return make("li", { value: number }, make("div", {}, make("p", {}, text), make("p", { className: "figure" }, make("span", {}, figure), value)));
  });
  box("questions").replaceChildren(...questions);
}

/** @param {Place} place */
function showWorksheet(place) {
  const worksheet = worksheets.get(keyOf(place));
  box("lesson-name").textContent = `Lesson ${place.number}`;
  seed.value = place.seed;
  box("story-of-lesson").replaceChildren(...(worksheet?.story ?? []).map((paragraph) => make("p", {}, paragraph)));
  steps.replaceChildren(...(worksheet?.steps ?? []).map((_, index) => choice("step", String(index + 1), `Step ${index + 1}`)));
}

/** @param {(place: Place) => void} onPlace */
export function mount(onPlace) {
  const go = (/** @type {Partial<Place>} */ change) => shown && onPlace({ ...shown, ...change });
  steps.addEventListener("change", ({ target }) => target instanceof HTMLInputElement && go({ step: Number(target.value) }));
  seed.addEventListener("change", () => go({ seed: seed.value, step: 1 }));
  box("step-restore").addEventListener("click", () => go({}));
}
