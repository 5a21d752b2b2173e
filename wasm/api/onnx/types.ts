// The types of writing ONNX.

import type { Tensor } from "../types.js";

export interface OnnxOptions {
  /** Sends the weights of 1 KiB or more to a second file, which belongs beside the model. */
  externalData?: {
    /** That file's name. */
    location: string;
    /** Is given its bytes, piece by piece and in order. */
    write(bytes: Uint8Array<ArrayBuffer>): void;
  };
}

/** Each file's name with its contents, which are made piece by piece as they are read. */
export type OnnxFiles = Record<string, Iterable<Uint8Array<ArrayBuffer>>>;

export interface OnnxFilesOptions {
  /** Whether the weights go to a second file. By default they do only if the model would pass ONNX's limit of 2 GiB. */
  externalData?: boolean;
  /** Values for inputs, which the file then uses when a run leaves them out. */
  defaults?: Readonly<Record<string, Tensor>>;
}

export interface OnnxTestOptions {
  /** What each output should be, such as `trace.outputs`. */
  expected: readonly Tensor[];
  /** The execution provider that the script tries unless it is told another, such as `CUDAExecutionProvider`. */
  provider?: string;
  /** The script's limit for the largest difference, as a share of the largest expected magnitude. By default it follows the dtype. */
  tolerance?: number;
  /** A difference of one element that the script must show. It then allows at most half of that. */
  difference?: number;
}
