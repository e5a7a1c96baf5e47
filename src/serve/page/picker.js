// The list of scenarios and lessons. An edited one gets an entry of its own, under its original.

/**
 * @import { Catalog } from "./api.js"
 * @import { Work } from "./main.js"
 */
import { find, make } from "./dom.js";

const picker = find("picker", HTMLSelectElement);
/** @type {Map<string, Work>} What each added entry holds. */
const edits = new Map();

/**
 * Fills the list, and returns the function that makes it show what is open.
 * @param {Catalog} catalog
 * @param {(work: Work) => void} onWork
 * @param {(number: number) => void} onLesson
 */
export function mount({ entries, lessons }, onWork, onLesson) {
  const options = [
    ...entries,
    ...lessons.map(({ number, title }) => ({ id: `lesson-${number}`, group: "Lessons", title: `Lesson ${number}: ${title}` })),
  ];
  for (const label of new Set(options.map(({ group }) => group))) {
    const members = options.filter(({ group }) => group === label);
    picker.append(make("optgroup", { label }, ...members.map(({ id, title }) => make("option", { value: id }, title))));
  }
  picker.addEventListener("change", () => {
    const source = entries.find(({ id }) => id === picker.value)?.source;
    const work = edits.get(picker.value) ?? (source && { source, lesson: null, follow: null });
    if (work) onWork(work);
    else onLesson(Number(picker.value.replace("lesson-", "")));
  });

  return (/** @type {Work} */ work, /** @type {boolean} */ isLessonsOwn) => {
    const namesakes = entries.filter(({ source }) => source.name === work.source.name);
    const same = namesakes.find(({ source }) => source.text === work.source.text);
    const id = work.lesson ? `lesson-${work.lesson.number}` : (same ?? namesakes[0])?.id;
    const value = `edited:${id ?? work.source.name}`;
    if (id && (work.lesson ? isLessonsOwn : same)) {
      // The edit itself was undone, as opposed to left for its original.
      if (picker.value === value && edits.delete(value)) option(value)?.remove();
      picker.value = id;
      return;
    }
    const original = option(id);
    if (!edits.has(value) && original) original.after(make("option", { value }, `Edited: ${original.text}`));
    else if (!edits.has(value)) picker.prepend(make("option", { value }, `From a link: ${work.source.name}`));
    edits.set(value, work);
    picker.value = value;
  };
}

/** @param {string | undefined} value */
const option = (value) => [...picker.options].find((option) => option.value === value);
