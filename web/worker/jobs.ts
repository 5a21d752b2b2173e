// The analyses that are under way, which the page may watch and cancel.
import type { Progress } from "../protocol.js";

export interface Controls {
  signal: AbortSignal;
  onProgress(progress: Pick<Progress, "done" | "total">): void;
}

/** Work that ends sooner reports nothing, so that the page does not flicker. */
const QUIET_MS = 300;
const PAUSE_MS = 100;

export class Jobs {
  private readonly controllers = new Map<number, AbortController>();

  constructor(private readonly report: (progress: Progress, job: number) => void) {}

  /** Gives nothing if it is cancelled. */
  async carryOut<Answer>(job: number, work: (controls: Controls) => Promise<Answer>) {
    const controller = new AbortController();
    this.controllers.set(job, controller);
    // The library reports nothing during a loop, however long that takes, so a timer tells of it.
    let latest: Progress | undefined;
    const tell = () => {
      if (latest) this.report(latest, job);
      timer = setTimeout(tell, PAUSE_MS);
    };
    let timer = setTimeout(tell, QUIET_MS);
    const onProgress = (progress: Progress) => {
      latest = progress;
    };
    try {
      return await work({ signal: controller.signal, onProgress });
    } catch (error) {
      if (controller.signal.aborted) return undefined;
      throw error;
    } finally {
      clearTimeout(timer);
      this.controllers.delete(job);
    }
  }

  cancel(job: number): void {
    this.controllers.get(job)?.abort();
  }

  cancelAll(): void {
    for (const controller of this.controllers.values()) controller.abort();
  }
}
