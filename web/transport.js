// Carries requests to the WebAssembly module that web/build puts in the page. Each request that is
// under way has a worker to itself, and ending that worker cancels it.

/** @import { Send } from "../src/serve/page/transport.js" */

export const carriesFiles = true;

/** More would only hold memory. */
const MOST_IDLE = 2;
const UNSUPPORTED = { message: "this browser cannot run the simulator", help: "open the page in a recent Chrome, Firefox or Safari" };

const embedded = (/** @type {string} */ id) => document.getElementById(id)?.textContent ?? "";
const script = URL.createObjectURL(new Blob([embedded("worker")], { type: "text/javascript" }));
const compiled = compile().catch(() => null);
/** @type {Worker[]} */
const idle = [];

async function compile() {
  const binary = atob(embedded("module"));
  const packed = new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
  const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compile(await new Response(unpacked).arrayBuffer());
}

/** @type {Send} */
export async function send(request, files, signal) {
  const module = await compiled;
  signal?.throwIfAborted();
  if (!module) return new Response(JSON.stringify(UNSUPPORTED), { status: 501 });
  const worker = idle.pop() ?? new Worker(script);
  return new Promise((resolve, reject) => {
    const cancel = () => {
      worker.terminate();
      reject(signal?.reason);
    };
    signal?.addEventListener("abort", cancel);
    worker.onmessage = ({ data: { status, body } }) => {
      signal?.removeEventListener("abort", cancel);
      if (idle.length < MOST_IDLE) idle.push(worker);
      else worker.terminate();
      resolve(new Response(body, { status }));
    };
    worker.onerror = worker.onmessageerror = () => resolve(new Response(JSON.stringify(UNSUPPORTED), { status: 501 }));
    worker.postMessage({ module, request, files });
  });
}
