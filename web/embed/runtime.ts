// The one worker that all the figures of a page share.
import { Engine } from "../logic/engine.js";
import { WorkerLine } from "../logic/worker-line.js";

export interface Site {
  /** The worker's script. */
  runtime: URL;
  inspector: string | undefined;
}

/** The name chooses the build that runs everywhere, on one thread. It is inside the script, and is never fetched. */
const wasmUrl = "relayscope-strict.wasm";

/** A worker's own script must be of the page's origin, but what it imports need not be. */
function startWorker(script: URL): Worker {
  if (script.origin === origin && script.protocol !== "file:") return new Worker(script);
  const source = `importScripts(${JSON.stringify(script.href)});`;
  const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  return new Worker(url);
}

export class Runtime {
  private readonly line: WorkerLine;

  constructor(readonly site: Site) {
    this.line = new WorkerLine(() => startWorker(site.runtime));
  }

  newEngine(): Engine {
    return new Engine(this.line, wasmUrl);
  }

  /** Does some work in a session of its own, and again if the worker is ended for another's sake. */
  async aside<T>(work: (engine: Engine) => Promise<T>): Promise<T> {
    for (;;) {
      const engine = this.newEngine();
      let wasInterrupted = false;
      engine.onInterruption = () => {
        wasInterrupted = true;
      };
      try {
        return await work(engine);
      } catch (error) {
        if (!wasInterrupted) throw error;
      } finally {
        engine.close();
      }
    }
  }
}
