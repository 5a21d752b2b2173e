// Gives each node of the C++ arena one wrapper, and lets go of the node when the wrapper has been collected.

import type { Engine } from "../engine.js";

export class Wrappers<T extends object> {
  readonly #live = new Map<number, WeakRef<T>>();
  readonly #collected = new FinalizationRegistry<number>((id) => {
    // A new wrapper, with a hold of its own, may have been made since this one was collected.
    if (!this.#live.get(id)?.deref()) this.#live.delete(id);
    this.engine.native.releaseExpr(id);
  });

  constructor(
    readonly engine: Engine,
    readonly create: (id: number, kind: number) => T,
  ) {}

  get(id: number): T {
    let wrapper = this.#live.get(id)?.deref();
    if (wrapper) return wrapper;
    wrapper = this.create(id, this.engine.native.holdExpr(id));
    this.#live.set(id, new WeakRef(wrapper));
    this.#collected.register(wrapper, id);
    return wrapper;
  }
}
