// Traffic files from the user's disk. They stay in this tab: not in its address, nor in any storage.

import * as api from "./api.js";
import { box, explained, find, make } from "./dom.js";
import { carriesFiles } from "./transport.js";

/** Every change reads it again. */
const MOST_MIB = 64;
/** What a row of a file can be, by the key that reads it so. */
const USES = { trace: "A message", counts: "A count", rates: "A rate", samples: "A run's length" };

/**
 * @param {() => void} onOpen the scenario may have been waiting for the file
 * @param {(key: string, name: string) => void} onUse
 */
export function mount(onOpen, onUse) {
  const input = find("file", HTMLInputElement);
  const row = (/** @type {string} */ name) => {
    const uses = Object.entries(USES).map(([key, label]) => make("button", { type: "button", onclick: () => onUse(key, name) }, label));
    return make("fieldset", {}, make("legend", {}, "A row of ", make("code", {}, name), " is:"), make("div", { className: "actions" }, ...uses));
  };
  box("traffic-files").hidden = !carriesFiles;
  box("file-open").addEventListener("click", () => input.click());
  input.addEventListener("change", async () => {
    const refused = [];
    for (const file of [...(input.files ?? [])]) {
      // A copy, since a browser refuses to read a file that has changed since it was chosen.
      const bytes = file.size > MOST_MIB << 20 ? null : await file.arrayBuffer().catch(() => null);
      if (bytes) api.files.set(file.name, new File([bytes], file.name));
      else refused.push(file.name);
    }
    // Or opening the same file again, once it is mended, would be no change.
    input.value = "";
    const refusals = refused.flatMap((name) => explained({ message: `\`${name}\` cannot be read, or is over ${MOST_MIB} MiB`, help: "use `retrysim run`" }));
    box("opened-files").replaceChildren(...[...api.files.keys()].map(row), ...refusals);
    onOpen();
  });
}
