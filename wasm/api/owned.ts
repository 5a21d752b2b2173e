// A handle that a public object owns until it is disposed or collected.

import type { Engine } from "./engine.js";
import { RelayScopeError } from "./errors.js";
import type { Handle } from "./native.js";

const backstop = new FinalizationRegistry<() => void>((release) => release());

/** Made apart from the class, so that the closure cannot hold on to its owner. */
function releaser(engine: Engine, kind: "model" | "trace", handle: Handle): () => void {
  return () => {
    engine.undisposed[kind]--;
    handle.delete();
  };
}

export class Owned<T extends Handle> {
  #handle: T | undefined;
  readonly #release: () => void;

  constructor(
    readonly engine: Engine,
    readonly kind: "model" | "trace",
    handle: T,
  ) {
    this.#handle = handle;
    this.#release = releaser(engine, kind, handle);
    engine.undisposed[kind]++;
    backstop.register(this, this.#release, this);
  }

  get handle(): T {
    if (!this.#handle) throw new RelayScopeError("disposed", `this ${this.kind} has been disposed`);
    return this.#handle;
  }

  dispose(): void {
    if (!this.#handle) return;
    this.#handle = undefined;
    backstop.unregister(this);
    this.#release();
  }
}

/** Whether a caller's value is a `Model` or a `Trace`, for the code that those classes call. */
export function isOwner(value: unknown, kind: "model" | "trace"): boolean {
  const owned = (value as { owned?: unknown } | null | undefined)?.owned;
  return owned instanceof Owned && owned.kind === kind;
}
