// A store's handle on its session in the worker.
import type { Progress } from "relayscope";
import type { RunReader } from "../panels.js";
import type { Problem } from "../protocol.js";
import type { Calls } from "../worker/session.js";
import type { Listener, WorkerLine } from "./worker-line.js";

let sessions = 0;

export class Engine implements Listener {
  onProgress: (progress: Progress) => void = () => {};
  onDeath: (problem: Problem) => void = () => {};
  onInterruption: () => void = () => {};
  private readonly session = sessions++;

  constructor(private readonly line: WorkerLine) {}

  /** Rejects with a Problem. */
  call<Name extends keyof Calls>(call: Name, input: Parameters<Calls[Name]>[0]) {
    return this.line.call(this.session, this, call, input) as Promise<Awaited<ReturnType<Calls[Name]>>>;
  }

  reader(run: number): RunReader {
    return {
      value: (name) => this.call("value", { run, name }),
      stats: (name) => this.call("stats", { run, name }),
      described: (name) => this.call("described", { run, name }),
      context: (name, hasHistory) => this.call("context", { run, name, hasHistory }),
      operands: (name) => this.call("operands", { run, name }),
      terms: (name, index) => this.call("terms", { run, name, index }),
      write: (tensor) => this.call("write", tensor),
      archive: (version, nodes) => this.call("archive", { run, version, nodes }),
      parse: (file, key, type) => this.call("parse", { file, key, type }),
    };
  }

  /** Ends the worker at once, even inside a kernel. */
  stop(problem: Problem): void {
    this.line.stop(this.session, problem);
  }

  /** Frees the session's model and traces. A later call starts afresh. */
  close(): void {
    this.line.close(this.session);
  }
}
