// Files that the core reads by ranges, straight into its tensors.

import { messageOf, RelayScopeError } from "../errors.js";

/** It is closed when the last of its users has released it: whoever opened it, and each weight that stays in it. */
export abstract class RangedFile {
  #users = 1;

  constructor(
    /** For messages. */
    readonly name: string,
    readonly length: number,
  ) {}

  protected abstract fill(offset: number, target: Uint8Array): void;

  protected close(): void {}

  retain(): void {
    this.#users++;
  }

  release(): void {
    if (--this.#users === 0) this.close();
  }

  /** Gives the message of a failure, since no exception may cross the core. */
  tryToRead(offset: number, target: Uint8Array): string | undefined {
    try {
      this.fill(offset, target);
      return undefined;
    } catch (error) {
      return `cannot read ${this.name}: ${messageOf(error)}`;
    }
  }
}

export type NativeFile = Uint8Array | RangedFile;

export function release(file: NativeFile): void {
  if (file instanceof RangedFile) file.release();
}

/** The first `length` bytes of a file, or by default all. */
export function bytesIn(file: NativeFile, length = file.length): Uint8Array {
  if (!(file instanceof RangedFile)) return file.subarray(0, length);
  if (length >= 2 ** 31) throw new RelayScopeError("file", `cannot read ${file.name}: it is larger than 2 GiB`);
  const bytes = new Uint8Array(Math.min(length, file.length));
  const failure = file.tryToRead(0, bytes);
  if (failure !== undefined) throw new RelayScopeError("file", failure);
  return bytes;
}
