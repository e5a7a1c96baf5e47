// The story of one message.

/** @import { Result } from "./api.js" */
import { box, explained, find, section } from "./dom.js";

const input = find("followed", HTMLInputElement);
/** @type {Result | null} */
let shown = null;

/** @type {(id: string | null, result: Result | null) => void} */
export function show(id, result) {
  if (input.defaultValue !== (id ?? "")) input.value = input.defaultValue = id ?? "";
  box("following").hidden = !result;
  if (result === shown) return;
  shown = result;
  box("story").replaceChildren(...(result?.story ? [section(result.story)] : result?.no_story ? explained(result.no_story) : []));
}

/** @param {(id: string | null) => void} onFollow */
export function mount(onFollow) {
  box("follow").addEventListener("submit", (event) => {
    event.preventDefault();
    onFollow(input.value.trim() || null);
  });
}
