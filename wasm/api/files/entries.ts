// What a file of tensors holds, whatever its format.

import type { Tensor, TypeInfo } from "../types.js";

export interface Entry {
  /** Empty if the file gives the tensor no name. */
  key: string;
  /** Text and raw data take their dtype and shape from the type. */
  read(type: TypeInfo | undefined): Tensor;
  /** Its value in a JSON file, with the numbers as strings, which read the same. */
  json?: unknown;
}

export interface Contents {
  entries: Entry[];
  isSingle: boolean;
  isText?: boolean;
  /** The names of entries that hold no numbers. */
  skipped: string[];
  /** Reading an entry may add to them. */
  warnings: string[];
}
