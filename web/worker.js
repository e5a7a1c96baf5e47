// Answers one request at a time with the WebAssembly module, off the page's thread.
// It is a classic script, since a page from a disk cannot start a worker that is a module.

/**
 * @typedef {object} Library the exports of web/src/lib.rs
 * @property {WebAssembly.Memory} memory
 * @property {(length: number) => number} room
 * @property {() => number} start
 * @property {() => number} length
 * @property {(nameLength: number) => void} add_file
 * @property {() => number} answer
 */

/** @type {Library | undefined} */
let instance;

/** @param {WebAssembly.Module} module */
async function instantiate(module) {
  // plotters imports the means to measure text in a DOM, which our charts never use.
  /** @type {WebAssembly.Imports} */
  const imports = {};
  for (const { module: from, name } of WebAssembly.Module.imports(module)) {
    (imports[from] ??= {})[name] = () => {
      throw new Error(`the module called ${name}`);
    };
  }
  return /** @type {Library} */ ((await WebAssembly.instantiate(module, imports)).exports);
}

/** Addresses come back as signed numbers. @type {(library: Library, ...parts: Uint8Array[]) => void} */
function put(library, ...parts) {
  let at = library.room(parts.reduce((sum, part) => sum + part.length, 0)) >>> 0;
  for (const part of parts) {
    new Uint8Array(library.memory.buffer).set(part, at);
    at += part.length;
  }
}

/** @param {Library} library */
const taken = (library) => new Uint8Array(library.memory.buffer, library.start() >>> 0, library.length()).slice();

/** @param {string} text */
const utf8 = (text) => new TextEncoder().encode(text);

/** @param {MessageEvent<{module: WebAssembly.Module, request: object, files: File[]}>} event */
onmessage = async ({ data: { module, request, files } }) => {
  try {
    const library = (instance ??= await instantiate(module));
    for (const file of files) {
      const name = utf8(file.name);
      put(library, name, new Uint8Array(await file.arrayBuffer()));
      library.add_file(name.length);
    }
    put(library, utf8(JSON.stringify(request)));
    postMessage({ status: library.answer() ? 200 : 422, body: taken(library) });
  } catch (error) {
    const panicked = error instanceof WebAssembly.RuntimeError && instance?.length() ? taken(instance) : null;
    const refusal = { message: `the simulator stopped (${error})`, help: "it may be out of memory; make the scenario smaller" };
    instance = undefined;
    postMessage({ status: 500, body: panicked ?? JSON.stringify(refusal) });
  }
};
