// The Download menu.

/** @import { Mistake, Source } from "./api.js" */
import * as api from "./api.js";
import { box, find, make } from "./dom.js";

const [menu, opener] = [find("downloads", HTMLDetailsElement), box("downloads-opener")];

function close() {
  menu.open = false;
  opener.focus();
}

/**
 * @param {() => {source: Source, sheets: string[]}} offer
 * @param {(mistake: Mistake) => void} onRefusal
 */
export function mount(offer, onRefusal) {
  /** @type {(name: string, content: () => Promise<Blob>) => HTMLElement} */
  function item(name, content) {
    const save = async () => {
      close();
      const link = make("a", { download: name, href: URL.createObjectURL(await content()) });
      link.click();
      setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
    };
    return make("button", { type: "button", onclick: () => save().catch((error) => onRefusal(api.mistakeOf(error))) }, name);
  }

  opener.addEventListener("click", () => {
    const { source, sheets } = offer();
    box("files").replaceChildren(
      item(`${source.name}.toml`, async () => new Blob([source.text], { type: "application/toml" })),
      ...sheets.map((name) => item(name, () => api.sheet(source, name))),
    );
  });
  addEventListener("click", (event) => (menu.open &&= event.composedPath().includes(menu)));
  addEventListener("keydown", ({ key }) => key === "Escape" && menu.open && close());
}
