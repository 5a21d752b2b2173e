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

const blobUrl = (source: string) => URL.createObjectURL(new Blob([source], { type: "text/javascript" }));

/** No worker may read a file on disk, but a page may run one, and in a page this one only hands over its own source. */
function readFromDisk(url: URL): Promise<string> {
  return new Promise((resolve, reject) => {
    const script: HTMLScriptElement & { source?: string } = document.createElement("script");
    script.onload = script.onerror = () => {
      script.remove();
      if (script.source) resolve(script.source);
      else reject(new Error(`${url} could not be read.`));
    };
    document.head.append(Object.assign(script, { src: url.href }));
  });
}

/** A worker's own script must be of the page's origin, but what it imports need not be. */
async function workerUrlOf(runtime: URL): Promise<string> {
  if (runtime.protocol === "file:") return blobUrl(await readFromDisk(runtime));
  return runtime.origin === origin ? runtime.href : blobUrl(`importScripts(${JSON.stringify(runtime.href)});`);
}

export class Runtime {
  private workerUrl = "";
  private preparing: Promise<void> | undefined;
  private readonly line = new WorkerLine(() => new Worker(this.workerUrl), wasmUrl);

  constructor(readonly site: Site) {}

  /** To be awaited before any engine is called. */
  prepare(): Promise<void> {
    this.preparing ??= workerUrlOf(this.site.runtime).then(
      (url) => {
        this.workerUrl = url;
      },
      (error) => {
        this.preparing = undefined;
        throw error;
      },
    );
    return this.preparing;
  }

  newEngine(): Engine {
    return new Engine(this.line);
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
