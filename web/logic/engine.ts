// The page's handle on the worker, which is started when needed and again after it stops.
import type { Calls, Problem, Reply, RunRequest, RunResult, TensorView, ViewRequest } from "../protocol.js";

interface Pending {
  resolve(result: unknown): void;
  reject(problem: Problem): void;
}

/** Calls reject with a Problem. */
export class Engine implements Calls {
  private worker: Worker | undefined;
  private readonly pending = new Map<number, Pending>();
  private nextId = 0;

  constructor(private readonly startWorker: () => Worker) {}

  /** Abandons whatever is under way, which may never have finished. */
  run(request: RunRequest): Promise<RunResult> {
    if (this.pending.size > 0) this.stop();
    return this.call("run", request);
  }

  view(request: ViewRequest): Promise<TensorView> {
    return this.call("view", request);
  }

  stop(message = "The run was stopped."): void {
    this.worker?.terminate();
    this.worker = undefined;
    for (const { reject } of this.pending.values()) reject({ message });
    this.pending.clear();
  }

  private call<Result>(call: keyof Calls, input: unknown): Promise<Result> {
    const id = this.nextId++;
    this.worker ??= this.connect();
    this.worker.postMessage({ id, call, input });
    return new Promise((resolve, reject) => this.pending.set(id, { resolve, reject }));
  }

  private connect(): Worker {
    const worker = this.startWorker();
    worker.onerror = (event) => this.stop(`The worker failed: ${event.message ?? "its script did not load"}.`);
    worker.onmessage = ({ data: reply }: MessageEvent<Reply>) => {
      const caller = this.pending.get(reply.id);
      this.pending.delete(reply.id);
      if ("problem" in reply) caller?.reject(reply.problem);
      else caller?.resolve(reply.result);
    };
    return worker;
  }
}
