// What choosing precisions takes and gives. The report is plain data.

import type { TensorRecord } from "../types.js";

export type PrecisionTarget = "float16" | "bfloat16" | "int8";

/** Inputs that are read when they are needed, in any order and more than once. */
export interface Samples {
  count: number;
  /** The inputs of one run. */
  read(index: number): TensorRecord | Promise<TensorRecord>;
  /** What a report calls them, such as their file's name. */
  nameOf?(index: number): string;
}

export interface PrecisionProgress {
  phase: "calibrating" | "measuring layers" | "searching" | "pruning" | "checking";
  /** Within the phase. The search does not know its total, which may therefore grow. */
  done: number;
  total: number;
}

export interface PrecisionControls {
  signal?: AbortSignal;
  onProgress?: (progress: PrecisionProgress) => void;
}

/** An error is the norm of the difference over the norm of the float32 tensor. It is infinite if a NaN came or went. */
export interface LayerPrecision {
  name: string;
  op: string;
  /** Its index in `model.layers`. */
  position: number;
  /** The layers that are converted or kept as one with it, itself among them. Empty if it is never converted. */
  unit: string[];
  /** Of its finite float32 results over all the inputs, or `null` if it has none. */
  min: number | null;
  max: number | null;
  /** The least magnitude that is not zero, or `null`. */
  smallest: number | null;
  /** How many values it gave over all the inputs. */
  count: number;
  /** How many of those lie beyond what the target holds: they become infinite, or are clipped in int8. */
  overflow: number;
  /** How many of those are not zero, and round to zero. */
  underflow: number;
  /** Of its own result, when it alone is converted, on the worst input. `null` if it cannot be measured. */
  error: number | null;
  /** Of the model's outputs, when it alone is converted, on the worst input. `null` if it cannot be measured. */
  effect: number | null;
  /** On how many inputs `effect` was measured. */
  effectInputs: number;
  /** In how many of those it alone changes the top class. `null` unless the model is a classifier. */
  topChanges: number | null;
}

/** How the model does on all the inputs, with some layers left in float32. */
export interface PrecisionOutcome {
  /** The layers that are left in float32, in the model's order. */
  keep: string[];
  /** The largest error of any output on any input. */
  error: number;
  /** The mean over the inputs of their largest error. */
  meanError: number;
  isWithinTolerance: boolean;
  /** Where `error` is met. */
  worst: { input: string; output: string };
  /** How many inputs are outside the tolerance, and how many of those got a NaN or an infinity. */
  failing: number;
  nonFinite: number;
  /** How many predictions changed their top class. `null` unless the model is a classifier. */
  topClass: { changed: number; total: number } | null;
  /** The part of the converted layers' arithmetic that the kept ones do, from 0 to 1. */
  share: number;
  /** The ONNX nodes to leave out for the same result from onnxruntime's tools: `keep`, and what is never converted. */
  nodes: string[];
  /** Those as a Python list, for `node_block_list` and `nodes_to_exclude`. */
  list: string;
}

export interface PrecisionReport {
  /** For an already converted model, what it was found to use. */
  target: PrecisionTarget;
  /** The largest finite magnitude, the least normal one and the least of all. `null` for int8, whose scales differ. */
  limits: { largest: number; smallestNormal: number; smallest: number } | null;
  tolerance: number;
  /** How many inputs were used. */
  inputs: number;
  /** Worst first. */
  layers: LayerPrecision[];
  /** `"within"`: no layer needs to be kept. `"mended"`: `keep` meets the tolerance. `"outside"`: it does not. */
  status: "within" | "mended" | "outside";
  keep: string[];
  /** The outputs' error with every layer converted, and with `keep` left in float32. */
  before: number;
  after: number;
  /** Those two in full. Each comes from the written file, loaded again. */
  outcomes: { before: PrecisionOutcome; after: PrecisionOutcome };
  /** If the status is `"outside"`, a larger set that does meet the tolerance, if one was found. */
  sufficient: PrecisionOutcome | null;
  /** What the simulation takes for granted, such as the width of accumulators. */
  assumptions: string[];
  warnings: string[];
  summary: string;
}
