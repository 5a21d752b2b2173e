// Takes the place of web/runtime.ts in an exported file, which has nothing beside it.
import workerSource from "embedded:worker";

const workerUrl = URL.createObjectURL(new Blob([workerSource], { type: "text/javascript" }));

/** A page on disk may not start a module worker. */
export const startWorker = (): Worker => new Worker(workerUrl);

/** The name chooses the build that runs everywhere. It is never fetched: see glue.ts. */
export const wasmUrl: string | undefined = "relayscope-strict.wasm";
