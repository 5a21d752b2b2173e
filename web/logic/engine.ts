// A store's handle on its session in the worker.
import type { RunReader } from "../panels.js";
import type { Problem, Progress } from "../protocol.js";
import type { Calls } from "../worker/session.js";
import type { Listener, WorkerLine } from "./worker-line.js";

type AnalysisName =
  | "health"
  | "profile"
  | "reproduce"
  | "reproduceRow"
  | "checkEngine"
  | "reduceOnEngine"
  | "precision"
  | "measurePrecision";

export interface JobControls {
  signal: AbortSignal;
  /** Only for an analysis that takes a while. */
  onProgress?(progress: Progress): void;
}

let sessions = 0;

export class Engine implements Listener {
  onProgress: (progress: Progress) => void = () => {};
  onDeath: (problem: Problem) => void = () => {};
  onInterruption: () => void = () => {};
  private readonly session = sessions++;
  private readonly jobs = new Map<number, JobControls>();
  private nextJob = 0;

  /** Only a site has onnxruntime-web beside the worker: an exported file and a figure do not. */
  constructor(
    private readonly line: WorkerLine,
    readonly hasOnnxruntime = false,
  ) {}

  /** Rejects with a Problem. */
  call<Name extends keyof Calls>(call: Name, input: Parameters<Calls[Name]>[0]) {
    return this.line.call(this.session, this, call, input) as Promise<Awaited<ReturnType<Calls[Name]>>>;
  }

  /** As `call`. It gives nothing if it is cancelled, which a new run does too. */
  analyse<Name extends AnalysisName>(
    call: Name,
    input: Omit<Parameters<Calls[Name]>[0], "job">,
    controls: JobControls,
  ) {
    const job = this.nextJob++;
    this.jobs.set(job, controls);
    controls.signal.addEventListener("abort", () => {
      if (this.jobs.delete(job)) this.call("cancel", job).catch(() => {});
    });
    return this.call(call, { ...input, job } as Parameters<Calls[Name]>[0]).finally(() => this.jobs.delete(job));
  }

  receiveProgress(progress: Progress, job?: number): void {
    if (job === undefined) this.onProgress(progress);
    else this.jobs.get(job)?.onProgress?.(progress);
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
    this.jobs.clear();
    this.line.close(this.session);
  }
}
