// The types of other engines, of comparing against one, and of reducing a model.

import type { CompareOptions, Comparison } from "../compare/types.js";
import type { Model } from "../model.js";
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
  /** Where each node ran, by its name in the file, or by its first output's if it has none. A string is for all. */
  devices?: Record<string, string> | string;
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

/**
 * `rows` and `ranking` are of the runs with exposed layers, and `outputs` is of the untouched model. With a `hidden`
 * fault, `first` is the first of its layers, though that layer's row agrees.
 */
export interface EngineComparison extends Comparison {
  engine: string;
  /** `partial` means that nothing differs, but that the engine did not give some layers' results, or not from its `device`. */
  status: "agrees" | "differs" | "partial";
  /** The layers that have no row, or that ran on another device. */
  unchecked: UncheckedLayer[];
  hidden: HiddenFault | null;
  /** The engine's tensors by each row's `key`, for `readCompared`. Of several batches, only the first that has a fault. */
  tensors: Record<string, Tensor>;
  /** The same for `outputs`. */
  outputTensors: Record<string, Tensor>;
}

/** A part of a model, cut out. */
export interface Candidate {
  /** It is disposed once the call that it was given to has ended. */
  model: Model;
  /** The tensors that reached it in our run of the whole model. */
  inputs: Record<string, Tensor>;
  /** Our results for those inputs, in the order of its outputs. */
  expected: Tensor[];
  /** Its layers, in order, without those that follow from weights alone. */
  layers: string[];
  /** The largest difference of an element, once an engine has been found to disagree on it. */
  difference?: number;
}

/** Whether the candidate still fails. */
export type FailureCheck = (candidate: Candidate) => boolean | Promise<boolean>;

export interface ReductionProgress {
  checks: number;
  /** How many layers the smallest candidate that failed has. */
  layers: number;
}

export interface ReduceOptions extends Pick<AgainstOptions, "rtol" | "atol" | "steps" | "fill" | "signal"> {
  /** Ends the search after that many checks, with the best so far. */
  maxChecks?: number;
  /** Called and awaited for each candidate that fails, the whole model first. Each is smaller than the one before. */
  onSmaller?: (candidate: Candidate, failure: string | null) => void | Promise<void>;
  onProgress?: (progress: ReductionProgress) => void;
}

/** The smallest candidate that failed. Its `model` is the caller's to dispose. */
export interface Reduction extends Candidate {
  /** How many layers the whole model has, counted in the same way. */
  before: number;
  checks: number;
  /** False if `maxChecks` ended the search. */
  isFinished: boolean;
  /** Whether no candidate passed, not even one of other layers. The check itself may then be broken. */
  failsEverywhere: boolean;
  /** How it fails, where the check is an engine. */
  failure: string | null;
}
