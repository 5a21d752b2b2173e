// The page's handle on the worker, which is started when needed and again after it stops.
import type { Progress } from "relayscope";
import type { RunReader } from "../panels.js";
import type { Calls, Problem, Reply } from "../protocol.js";

interface Pending {
  resolve(result: unknown): void;
  reject(problem: Problem): void;
}

export class Engine {
  onProgress: (progress: Progress) => void = () => {};
  /** The worker failed of itself, and all that it held is gone. */
  onDeath: (problem: Problem) => void = () => {};
  private worker: Worker | undefined;
  private readonly pending = new Map<number, Pending>();
  private nextId = 0;

  constructor(
    private readonly startWorker: () => Worker,
    readonly wasmUrl?: string,
  ) {}

  /** Rejects with a Problem. */
  call<Name extends keyof Calls>(
    call: Name,
    input: Parameters<Calls[Name]>[0],
  ): Promise<Awaited<ReturnType<Calls[Name]>>> {
    return new Promise((resolve, reject) => {
      const id = this.nextId++;
      this.worker ??= this.connect();
      this.worker.postMessage({ id, call, input });
      this.pending.set(id, { resolve, reject });
    });
  }

  reader(run: number): RunReader {
    return {
      value: (name) => this.call("value", { run, name }),
      stats: (name) => this.call("stats", { run, name }),
      operands: (name) => this.call("operands", { run, name }),
      history: (name) => this.call("history", { run, name }),
      original: (name) => this.call("original", { run, name }),
      file: (name) => this.call("file", { run, name }),
      parse: (bytes) => this.call("parse", bytes),
    };
  }

  /** Ends the worker at once, even inside a kernel. */
  stop(problem: Problem): void {
    this.worker?.terminate();
    this.worker = undefined;
    for (const { reject } of this.pending.values()) reject(problem);
    this.pending.clear();
  }

  private die(reason: string): void {
    const problem = { message: `The worker failed: ${reason}.` };
    this.stop(problem);
    this.onDeath(problem);
  }

  private receive(reply: Reply): void {
    if ("progress" in reply) {
      this.onProgress(reply.progress);
    } else if ("problem" in reply && reply.fatal) {
      this.die(reply.problem.message);
    } else {
      const caller = this.pending.get(reply.id);
      this.pending.delete(reply.id);
      if ("problem" in reply) caller?.reject(reply.problem);
      else caller?.resolve(reply.result);
    }
  }

  private connect(): Worker {
    const worker = this.startWorker();
    worker.onmessage = (event: MessageEvent<Reply>) => this.receive(event.data);
    worker.onmessageerror = () => this.die("its reply could not be read");
    worker.onerror = (event) => {
      event.preventDefault();
      if (worker === this.worker) this.die(event.message ?? "its script did not load");
    };
    return worker;
  }
}
