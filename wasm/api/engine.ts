// One instance of the WebAssembly module, and the conventions for calling into it.

import { ARRAYS, sizeOf } from "./dtypes.js";
import { messageOf, RelayScopeError } from "./errors.js";
import type { Borrowed, Handle, Native, Outcome } from "./native.js";
import type { Build, Tensor, Value } from "./types.js";
import { counted } from "./words.js";

/** Takes on a handle, to be deleted when the work that it was given to is over. */
export type Hold = <T extends Handle>(handle: T) => T;

export class Engine {
  readonly undisposed = { model: 0, trace: 0 };

  constructor(
    readonly native: Native,
    readonly build: Build,
  ) {}

  /** The value of a native call, or its error thrown. */
  take<T>(outcome: Outcome<T>): T {
    if (!outcome.error) return outcome.value;
    const { code, message, line, column } = outcome.error;
    this.native.releaseBorrowed();
    throw new RelayScopeError(code, code === "memory" ? this.#adviseOnMemory(message) : message, { line, column });
  }

  /** Copies a value out of WebAssembly memory. */
  takeValue(outcome: Outcome<Borrowed>): Value {
    return this.#copyOut(() => this.#copyValue(this.take(outcome)));
  }

  takeBytes(outcome: Outcome<{ address: number; length: number }>): Uint8Array<ArrayBuffer> {
    const { address, length } = this.take(outcome);
    return this.#copyOut(() => this.bytesAt(address, length).slice());
  }

  /** Valid until the next native call, which may grow the memory. */
  bytesAt(address: number, length: number): Uint8Array {
    return new Uint8Array(this.native.wasmMemory.buffer, address, length);
  }

  holding<T>(work: (hold: Hold) => T): T {
    const held: Handle[] = [];
    try {
      return work((handle) => {
        held.push(handle);
        return handle;
      });
    } finally {
      for (const handle of held) handle.delete();
    }
  }

  #copyOut<T>(copy: () => T): T {
    try {
      return copy();
    } catch (cause) {
      if (!(cause instanceof RangeError)) throw cause;
      throw new RelayScopeError("memory", `JavaScript has no room for a copy of the data: ${messageOf(cause)}`, {
        cause,
      });
    } finally {
      this.native.releaseBorrowed();
    }
  }

  #copyValue(borrowed: Borrowed): Value {
    if (Array.isArray(borrowed)) return borrowed.map((field) => this.#copyValue(field));
    const { dtype, shape, address } = borrowed;
    const ArrayType = ARRAYS[dtype];
    // Copying by the constructor spares the zeroing that slice() does first.
    const bytes = new Uint8Array(this.bytesAt(address, sizeOf(shape) * ArrayType.BYTES_PER_ELEMENT));
    return { dtype, shape, data: new ArrayType(bytes.buffer) } as Tensor;
  }

  #adviseOnMemory(message: string): string {
    const { model, trace } = this.undisposed;
    return (
      `${message}. WebAssembly has 4 GiB, and ${counted(trace, "trace")} and ${counted(model, "model")} are undisposed. ` +
      "Call dispose() on those that are done with, give run a smaller memory or keep, or use a smaller batch."
    );
  }
}
