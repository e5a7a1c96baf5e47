// The scenario's text: a plain textarea over a coloured copy, with a mistake marked at its line.

/** @import { Mistake } from "./api.js" */
import { box, find, make, withCode } from "./dom.js";

const input = find("toml", HTMLTextAreaElement);
const [lines, remark] = [box("lines"), box("remark")];
const TOKEN = /(?<comment>#.*)|(?<string>"(?:\\.|[^"\\])*"|'[^']*')|(?<table>^\s*\[+[\w.-]+\]+)|(?<number>\b\d[\d_.]*\b)/g;
/** Past this length, colouring each keystroke would make typing lag. */
const MOST_COLOURED = 20_000;

/** @type {Mistake | null} */
let marked = null;

/** @param {string} line */
function coloured(line) {
  const row = make("div");
  let done = 0;
  for (const match of input.value.length > MOST_COLOURED ? [] : line.matchAll(TOKEN)) {
    const className = Object.keys(match.groups ?? {}).find((kind) => match.groups?.[kind]);
    row.append(line.slice(done, match.index), make("span", { className }, match[0]));
    done = match.index + match[0].length;
  }
  row.append(line.slice(done));
  return row;
}

function paint() {
  const rows = document.createDocumentFragment();
  for (const line of input.value.split("\n")) rows.append(coloured(line));
  lines.replaceChildren(rows);
  mark(marked);
}

/** @param {Mistake | null} mistake */
export function mark(mistake) {
  marked = mistake;
  const row = lines.children[(mistake?.line ?? 0) - 1];
  lines.querySelector(".wrong")?.classList.remove("wrong");
  input.ariaInvalid = String(Boolean(row));
  remark.hidden = !row;
  if (!mistake || !(row instanceof HTMLElement)) return;
  row.classList.add("wrong");
  remark.replaceChildren(`Line ${mistake.line}: `, ...withCode(mistake.message));
}

/** @param {string} text */
export function show(text) {
  const old = input.value;
  if (old !== text) {
    // The caret goes to the end of what changed, where an undo would leave it.
    let [before, after] = [0, 0];
    while (old[before] === text[before]) before++;
    while (after < Math.min(old.length, text.length) - before && old.at(-1 - after) === text.at(-1 - after)) after++;
    input.value = text;
    if (document.activeElement === input) input.setSelectionRange(text.length - after, text.length - after);
  }
  paint();
}

/** Selects a line, counted from 1. @param {number} line */
export function goTo(line) {
  const before = input.value.split("\n").slice(0, line);
  const end = before.join("\n").length;
  find("source", HTMLDetailsElement).open = true;
  input.focus({ preventScroll: true });
  input.setSelectionRange(end - before[before.length - 1].length, end);
  lines.children[line - 1]?.scrollIntoView({ block: "center" });
}

/** @param {(text: string, kind: string) => void} onEdit is told the kind of edit, such as "insertText" */
export function mount(onEdit) {
  input.addEventListener("input", (event) => {
    paint();
    onEdit(input.value, event instanceof InputEvent ? event.inputType : "");
  });
  // In one column, the text would push the results out of sight.
  find("source", HTMLDetailsElement).open = !matchMedia("(max-width: 900px)").matches;
}
