// The types of comparisons. Results and references are plain data, which can be sent to or from a worker.

import type { TestPlace } from "../files/test-data.js";
import type { DType, Progress, Tensor } from "../types.js";

export interface DumpOutput {
  /** In `output_tensors.params`. */
  key: string;
  dtype: DType;
  shape: number[];
  /** `null` if TVM 0.8 or earlier overwrote it before saving it. */
  tensor: Tensor | null;
  /** Its place among the model's outputs, if it is one. */
  place?: number;
}

export interface DumpNode {
  name: string;
  /** The compiled function, or `null` for an input or a constant. */
  function: string | null;
  /** The names of the nodes that it reads, which need not be unique. */
  inputs: string[];
  outputs: DumpOutput[];
  isOutput: boolean;
}

/** What TVM's debug executor saved. */
export interface Dump {
  kind: "dump";
  nodes: DumpNode[];
}

/** Tensors from files. A file that holds one is keyed by its path without the extension. */
export interface TensorFiles {
  kind: "files";
  tensors: Record<string, Tensor>;
  /** The files without a header, which take the type of their node. */
  headerless: Record<string, Uint8Array>;
  /** The keys of the tensors that were text, which take the dtype of their node. */
  untyped?: string[];
  /** For the keys of the tensors in files such as `output_0.pb`. */
  places?: Record<string, TestPlace>;
  /** The files that hold no tensors. */
  ignored: string[];
  /** Which run was read from each file that holds several. */
  warnings?: string[];
}

export type Reference = Dump | TensorFiles;

export interface CompareOptions {
  /** A float may be off by `atol + rtol * |ours|`. By default `rtol` suits the dtype: 1e-4 for float32. */
  rtol?: number;
  /** By default `rtol` times the tensor's typical magnitude. */
  atol?: number;
  /** How far an integer may be off. By default 1 for quantised tensors, else 0. */
  steps?: number;
  /** From the other side's names to ours. */
  rename?: Readonly<Record<string, string>>;
  /** The layout of the named tensors of that rank, such as `NHWC` or `NCHW4c`. By default their shapes tell. */
  layout?: string;
  /** Runs each layer on the other side's inputs, and judges it by its own error alone. */
  isolate?: boolean;
  /** Gives a row to each Relay node, not to each layer of the model's file. */
  nodes?: boolean;
  /** Parameters whose values were made up before the run and given to it, beside those in `trace.generated`. */
  generated?: readonly string[];
  signal?: AbortSignal;
  /** `total` may fall once the other side's kernels have been matched. */
  onProgress?: (progress: Progress) => void;
}

/** Positions are coordinates in our tensor. Two NaNs are equal; any other error beside a NaN or infinity is infinite. */
export interface ErrorMeasures {
  /** Whether the error is no more than rounding. */
  agrees: boolean;
  maxAbs: number;
  maxAbsAt: number[];
  /** Relative to ours, where that is not zero. */
  maxRel: number;
  maxRelAt: number[];
  cosine: number;
  /** The signal-to-noise ratio in decibels: `Infinity` for equal tensors. */
  snr: number;
  /** `outside / size`. */
  share: number;
  size: number;
  /** Counts of elements: out of tolerance; unequal but within it; unequal with a NaN or infinity on either side. */
  outside: number;
  rounded: number;
  nonFinite: number;
  /** The element that is furthest out of tolerance. */
  worst: { at: number[]; ours: number; theirs: number };
  /** The tolerance that was used. */
  rtol: number;
  atol: number;
  /** Whether they were compared as integers, with `atol` steps allowed. */
  inSteps: boolean;
}

/**
 * The first four are `ok`. `inherited` is out of tolerance, but agrees when it is run on the other side's inputs.
 * `random` is a layer that draws random numbers, whose result is taken from the other side.
 * `shape` and `dtype` are mismatches, which `note` explains.
 */
export type Verdict = "same" | "rounding" | "inherited" | "random" | "differs" | "shape" | "dtype";

/** How the other side's tensor was brought into the form of ours. */
export interface Reading {
  /** Both `null` if no axis was moved. */
  theirLayout: string | null;
  ourLayout: string | null;
  /** Whether it may have another shape of the same size. */
  reshaped: boolean;
  /** Whether the zero point, which the compiler had subtracted or moved by 128, was put back. */
  centered: boolean;
  /** Whether quantised integers were turned into real values. */
  real: boolean;
  /** The node of the other trace, and the places of the two tensors among those of their nodes. */
  theirNode: string | null;
  ourLeaf: number;
  theirLeaf: number;
}

/**
 * One layer, or with `nodes` one node. Its measures are of the two sides as they ran; where shapes do not fit, `size`
 * is 0 and errors are NaN.
 */
export interface ComparisonRow extends ErrorMeasures {
  name: string;
  op: string;
  ok: boolean;
  verdict: Verdict;
  /** The tensor that was measured: the layer's result, or the worst of several, such as `%2.0`. */
  tensor: string;
  /** The Relay node that holds it, and its path in a tuple, such as `.0`, or else an empty string. */
  node: string;
  field: string;
  dtype: DType | null;
  shape: number[] | null;
  /** The other side's name for it. */
  key: string;
  /** The compiled kernel, for a dump. */
  kernel: string | null;
  /** The layers that this row answers for, in order and ending with its own: a fault may be in any of them. */
  covers: string[];
  /** The same, as Relay nodes. */
  coveredNodes: string[];
  note: string | null;
  /** Why the row is at fault, where the count of elements out of tolerance does not tell. */
  reason: string | null;
  /** With the whole layer run on the other side's inputs: under `isolate`, out of tolerance, or coarser than float32. */
  own: ErrorMeasures | null;
  reading: Reading;
}

export interface Comparison {
  /** The name of the first row that is not `ok`. */
  first: string | null;
  /** In the order of evaluation. */
  rows: ComparisonRow[];
  /** A row for each of our model's outputs that the other side has, in the model's order. `tensor` is the output's name. */
  outputs: ComparisonRow[];
  /** Our outputs that the other side lacks, or that our run stopped before. */
  missingOutputs: string[];
  /** The names of the rows that have an error, by their own error: those at fault first, then by SNR, lowest first. */
  ranking: string[];
  /** The other side's tensors that were not compared. */
  unmatched: string[];
  /** Why, for each of those. */
  reasons: Record<string, string>;
  /** Those of them that should have no row: a second model's quantisation and casts, and hooks that another stands for. */
  auxiliary: string[];
  /** Those of them that are a file's, and whose names mean nothing in our model. */
  unknown: string[];
  /** Those of them that could be several nodes, or that contradict another tensor about one. `rename` settles it. */
  ambiguous: { key: string; candidates: string[] }[];
  /** The inputs and weights that both sides have, and that differ. */
  parameters: ComparisonRow[];
  /** How many nodes the model has, without functions and empty tuples. */
  nodes: number;
  /** How many layers have a tensor of their own, or `null` if the rows are nodes. */
  layers: number | null;
  /** A few sentences: any doubt about the inputs, the outputs, the first difference, and how much was compared. */
  summary: string;
}

/** Of one shape, with layouts undone, and in real values if the row was compared so. */
export interface ComparedTensors {
  ours: Tensor;
  theirs: Tensor;
  /** `theirs - ours`. */
  difference: Tensor<"float32" | "float64">;
}
