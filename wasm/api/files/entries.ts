// What a file of tensors holds, whatever its format.

import type { NativeRecord } from "../native.js";
import type { DType, Tensor, TypeInfo } from "../types.js";

/** A file's tensor in WebAssembly's memory. A record takes it without a copy, for as long as the file is open. */
export class HeldTensor {
  constructor(
    readonly record: NativeRecord,
    readonly index: number,
    readonly dtype: DType,
    readonly shape: number[],
  ) {}
}

export interface Entry {
  /** Empty if the file gives the tensor no name. */
  key: string;
  /** Text and raw data take their dtype and shape from the type. */
  read(type: TypeInfo | undefined): Tensor;
  /** In an open file of a binary format, where `read` makes a copy. */
  held?: HeldTensor;
  /** Its value in a JSON file, with the numbers as strings, which read the same. */
  json?: unknown;
}

export interface Contents {
  entries: Entry[];
  isSingle: boolean;
  isText?: boolean;
  /** Whether the file holds other runs than the one that was read. */
  hasOtherRuns?: boolean;
  /** The names of entries that hold no numbers. */
  skipped: string[];
  /** Reading an entry may add to them. */
  warnings: string[];
}

export interface OpenContents extends Contents {
  /** Ends the life of the entries. */
  close?(): void;
}
