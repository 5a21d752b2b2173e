// Drives long work in slices, so that the event loop stays alive and the work can be watched and cancelled.

import { describe, refuse } from "./checks.js";
import { RelayScopeError } from "./errors.js";
import type { Progress } from "./types.js";

export interface Controls {
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

/** Short enough for a page to stay responsive, long enough that yielding costs nothing. */
const SLICE_MS = 25;

export function checkControls({ signal, onProgress }: { signal?: AbortSignal; onProgress?: unknown }): void {
  if (signal !== undefined && typeof signal?.aborted !== "boolean")
    refuse(`signal must be an AbortSignal, but is ${describe(signal)}`);
  if (onProgress !== undefined && typeof onProgress !== "function")
    refuse(`onProgress must be a function, but is ${describe(onProgress)}`);
}

/** Timers are slowed to 4 ms or more, and a message is not. */
function nextTask(): Promise<void> {
  return new Promise((resolve) => {
    if (typeof setImmediate === "function") {
      setImmediate(resolve);
      return;
    }
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      resolve();
    };
    port2.postMessage(null);
  });
}

/** For work made of many short steps. Awaiting what this gives between them keeps the event loop alive, and cancels. */
export function pacer(what: string, signal: AbortSignal | undefined): () => Promise<void> {
  let sliceEnd = performance.now() + SLICE_MS;
  return async () => {
    if (performance.now() >= sliceEnd) {
      await nextTask();
      sliceEnd = performance.now() + SLICE_MS;
    }
    checkSignal(what, signal);
  };
}

export function checkSignal(what: string, signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw new RelayScopeError("cancelled", `the ${what} was cancelled`, { cause: signal.reason });
}

/** `advance` works for at most about that many milliseconds, and tells whether it has finished. */
export async function inSlices(
  what: string,
  advance: (milliseconds: number) => boolean,
  readProgress: () => Progress,
  { signal, onProgress }: Controls,
): Promise<void> {
  // The caller gets its promise first, so that it can cancel even short work.
  if (signal) await undefined;
  let reported = -1;
  for (let sliceEnd = performance.now() + SLICE_MS; ; ) {
    checkSignal(what, signal);
    const isFinished = advance(onProgress ? 0 : SLICE_MS);
    const progress = onProgress && readProgress();
    if (progress && progress.done > reported) {
      reported = progress.done;
      onProgress(progress);
    }
    if (isFinished) return;
    if (performance.now() < sliceEnd) continue;
    await nextTask();
    sliceEnd = performance.now() + SLICE_MS;
  }
}
