// The types of other engines, of comparing against one, and of reducing a model.

import type { CompareOptions, Comparison } from "../compare/types.js";
import type { Tensor } from "../types.js";

/** One run of one file. */
export interface EngineJob {
  /** The model's file, in the engine's `format`. */
  model: Uint8Array;
  /** The files that it names, for weights that one file cannot hold. */
  externalData: Record<string, Uint8Array>;
  inputs: Record<string, Tensor>;
  signal?: AbortSignal;
}

export interface EngineResult {
  /** In the order of the file's outputs. `null` stands for one that is no tensor of a dtype that we have. */
  outputs: (Tensor | null)[];
  /** Where each node ran, by its name in the file, or by its first output's if it has none. */
  devices?: Record<string, string>;
}

/** A runtime other than ours. It throws if it refuses a file or crashes on it. */
export interface OtherEngine {
  /** As a report calls it, such as `onnxruntime-node 1.20.0 (cpu)`. */
  name: string;
  /** The kind of file that it runs. */
  format: "onnx";
  /** The device that was asked for, if the engine may fall back to another. Only layers that ran there count as checked. */
  device?: string;
  run(job: EngineJob): Promise<EngineResult>;
}

export interface EngineProgress {
  /** Our own run, the engine's run of the untouched model or of a batch of exposed layers, or the search for a fusion. */
  stage: "ours" | "untouched" | "exposed" | "bisecting";
  done: number;
  /** While bisecting it is an estimate. */
  total: number;
}

export interface AgainstOptions extends Pick<CompareOptions, "rtol" | "atol" | "steps" | "isolate" | "signal"> {
  /** A seed from which to generate whatever has no value. Both sides get the same. */
  fill?: number;
  /** How many bytes of tensors one run of the engine may expose, by default 512 MiB. */
  memory?: number;
  /** Whether to search for the layers that hold a difference which vanishes on exposure. By default it does. */
  bisect?: boolean;
  onProgress?: (progress: EngineProgress) => void;
}

export interface UncheckedLayer {
  name: string;
  op: string;
  /** Such as "it ran on cpu, not on webgpu". */
  reason: string;
  /** Where it ran instead, if that is the reason. */
  device: string | null;
}

/** A difference in the untouched model's outputs that no exposed layer shows. */
export interface HiddenFault {
  /** The fewest layers that were found to show it, in order. It is empty if there was no search. */
  layers: string[];
  /** How those layers, cut out and left to the engine's optimiser, differ. */
  summary: string;
  /** How many models the search ran. */
  checks: number;
}

/** `rows`, `first` and `ranking` are of the runs with exposed layers, and `outputs` is of the untouched model. */
export interface EngineComparison extends Comparison {
  engine: string;
  /** `partial` means that nothing differs, but that some layers are not known to have run on the engine's `device`. */
  status: "agrees" | "differs" | "partial";
  /** The layers that have no row, or that ran on another device. */
  unchecked: UncheckedLayer[];
  hidden: HiddenFault | null;
  /** The engine's tensors by each row's `key`, for `readCompared`. Of several batches, only the first that has a fault. */
  tensors: Record<string, Tensor>;
}
