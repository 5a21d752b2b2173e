// One worker, which is started when needed and again after it stops, and which any number of sessions may share.
import type { Problem, Progress, Reply, Request } from "../protocol.js";

export interface Listener {
  /** Of the run, or with `job` of an analysis. */
  receiveProgress(progress: Progress, job?: number): void;
  /** The worker failed, perhaps through this session, and all that it held is gone. */
  onDeath(problem: Problem): void;
  /** The worker ended through another session, and all that it held is gone. */
  onInterruption(): void;
}

interface Pending {
  session: number;
  resolve(result: unknown): void;
  reject(problem: Problem): void;
}

async function sendContents(worker: Worker, read: number, blob: Blob): Promise<void> {
  try {
    const bytes = await blob.arrayBuffer();
    worker.postMessage({ read, bytes } satisfies Request, [bytes]);
  } catch (error) {
    worker.postMessage({ read, failure: (error as Error).message } satisfies Request);
  }
}

export class WorkerLine {
  private worker: Worker | undefined;
  private readonly pending = new Map<number, Pending>();
  /** The sessions that the present worker knows of. */
  private readonly listeners = new Map<number, Listener>();
  private nextId = 0;

  constructor(
    private readonly startWorker: () => Worker,
    private readonly wasmUrl?: string,
  ) {}

  /** Rejects with a Problem. */
  call(session: number, listener: Listener, call: string, input: unknown): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const id = this.nextId++;
      try {
        this.worker ??= this.connect();
        this.worker.postMessage({ id, session, call, input, wasmUrl: this.wasmUrl } satisfies Request);
      } catch (error) {
        reject({ message: `The worker could not be reached: ${(error as Error).message}` });
        return;
      }
      this.pending.set(id, { session, resolve, reject });
      this.listeners.set(session, listener);
    });
  }

  /** Frees what the worker holds for the session. */
  close(session: number): void {
    if (this.listeners.delete(session)) this.worker?.postMessage({ close: session } satisfies Request);
  }

  /** Ends the worker at once, even inside a kernel, for the sake of one session. */
  stop(session: number, problem: Problem): void {
    for (const [other, listener] of this.end(problem)) if (other !== session) listener.onInterruption();
  }

  private end(problem: Problem): [number, Listener][] {
    const listeners = [...this.listeners];
    this.worker?.terminate();
    this.worker = undefined;
    for (const { reject } of this.pending.values()) reject(problem);
    this.pending.clear();
    this.listeners.clear();
    return listeners;
  }

  /** With no culprit, any session may have been the cause. */
  private die(reason: string, culprit?: number): void {
    const problem = { message: `The worker failed: ${reason}.` };
    for (const [session, listener] of this.end(problem)) {
      if ((culprit ?? session) === session) listener.onDeath(problem);
      else listener.onInterruption();
    }
  }

  private receive(worker: Worker, reply: Reply): void {
    if ("read" in reply) {
      void sendContents(worker, reply.read, reply.blob);
      return;
    }
    if ("progress" in reply) {
      this.listeners.get(reply.session)?.receiveProgress(reply.progress, reply.job);
      return;
    }
    const caller = this.pending.get(reply.id);
    if ("problem" in reply && reply.fatal) {
      this.die(reply.problem.message, caller?.session);
      return;
    }
    this.pending.delete(reply.id);
    if ("problem" in reply) caller?.reject(reply.problem);
    else caller?.resolve(reply.result);
  }

  private connect(): Worker {
    const worker = this.startWorker();
    worker.onmessage = (event: MessageEvent<Reply>) => this.receive(worker, event.data);
    worker.onmessageerror = () => this.die("its reply could not be read");
    worker.onerror = (event) => {
      event.preventDefault();
      if (worker === this.worker)
        this.die(event.message?.replace(/\.$/, "") || "its script did not load, or the page's policy forbids it");
    };
    return worker;
  }
}
