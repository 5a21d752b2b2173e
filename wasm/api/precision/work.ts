// Reports the progress of one call, and lets it be cancelled.

import { checkControls, pacer } from "../slices.js";
import type { PrecisionControls, PrecisionProgress } from "./types.js";

export class Work {
  readonly signal: AbortSignal | undefined;
  readonly #onProgress: PrecisionControls["onProgress"];
  readonly #pause: () => Promise<void>;
  #progress: PrecisionProgress = { phase: "calibrating", done: 0, total: 0 };

  constructor(controls: PrecisionControls) {
    checkControls(controls);
    this.signal = controls.signal;
    this.#onProgress = controls.onProgress;
    this.#pause = pacer("choice of precisions", controls.signal);
  }

  begin(phase: PrecisionProgress["phase"], total: number): Promise<void> {
    this.#progress = { phase, done: 0, total };
    return this.advance(0);
  }

  advance(steps = 1): Promise<void> {
    const { phase, total } = this.#progress;
    const done = this.#progress.done + steps;
    this.#progress = { phase, done, total: Math.max(total, done) };
    this.#onProgress?.({ ...this.#progress });
    return this.#pause();
  }
}

/** Gives what `use` makes of it, and disposes of it. */
export async function using<T extends { dispose(): void }, Result>(
  resource: T | Promise<T>,
  use: (resource: T) => Result | Promise<Result>,
): Promise<Result> {
  const held = await resource;
  try {
    return await use(held);
  } finally {
    held.dispose();
  }
}
