// Where the worker and the WebAssembly come from. The standalone HTML file replaces this module.

export const startWorker = (): Worker => new Worker(new URL("worker.js", import.meta.url), { type: "module" });

/** By default the library finds its builds beside the worker's script. */
export const wasmUrl: string | undefined = undefined;
