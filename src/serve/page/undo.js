// One history for typing, controls and picks. A textarea's own is wiped whenever a control sets it.

import { find } from "./dom.js";

/** Changes of one kind that follow closer than this are undone together. */
const PAUSE_MS = 800;
const MOST_STEPS = 500;

/**
 * Wires the keys and buttons, and returns the function to call just before a change of some kind.
 * @template T
 * @param {() => T} present
 * @param {(state: T) => void} restore
 */
export function mount(present, restore) {
  /** @type {{undo: T[], redo: T[]}} */
  const stacks = { undo: [], redo: [] };
  let last = { kind: "", at: 0 };

  function enable() {
    for (const [id, stack] of Object.entries(stacks)) find(id, HTMLButtonElement).ariaDisabled = String(stack.length === 0);
  }

  /** @param {"undo" | "redo"} way */
  function go(way) {
    const state = stacks[way].pop();
    if (!state) return;
    stacks[way === "undo" ? "redo" : "undo"].push(present());
    last.kind = "";
    enable();
    restore(state);
  }

  for (const way of /** @type {const} */ (["undo", "redo"])) find(way, HTMLButtonElement).addEventListener("click", () => go(way));
  addEventListener("keydown", (event) => {
    const key = event.key.toLowerCase();
    const hasOwnHistory = event.target instanceof HTMLInputElement && event.target.type === "text";
    if (!(event.ctrlKey || event.metaKey) || event.altKey || hasOwnHistory || !["z", "y"].includes(key)) return;
    event.preventDefault();
    go(key === "y" || event.shiftKey ? "redo" : "undo");
  });
  // The Edit menu, and a phone's gestures.
  find("toml", HTMLTextAreaElement).addEventListener("beforeinput", (event) => {
    if (!event.inputType.startsWith("history")) return;
    event.preventDefault();
    go(event.inputType === "historyUndo" ? "undo" : "redo");
  });

  return (kind = "") => {
    const continues = kind !== "" && kind === last.kind && performance.now() - last.at < PAUSE_MS;
    if (!continues) stacks.undo = [...stacks.undo, present()].slice(-MOST_STEPS);
    [stacks.redo, last] = [[], { kind, at: performance.now() }];
    enable();
  };
}
