// What the analyses of a trace give.

import type { Scene } from "../scene.js";
import type { DType, NodeName, Progress, Tensor, Value } from "../types.js";

export interface DiagnosisOptions {
  /** Speak of Relay nodes, and not of the layers of the model's file. It changes nothing for Relay text. */
  nodes?: boolean;
}

/** With either of these, an analysis works in slices of time and gives a promise. */
export type AnalysisControls =
  | { signal: AbortSignal; onProgress?: (progress: Progress) => void }
  | { signal?: AbortSignal; onProgress: (progress: Progress) => void };

export type NonFiniteCause =
  | "input"
  | "weight"
  | "constant"
  | "mask"
  | "set"
  | "negative-variance"
  | "zero-variance"
  | "negative-root"
  | "log-of-zero"
  | "log-of-negative"
  | "zero-by-zero"
  | "division-by-zero"
  | "infinity-minus-infinity"
  | "zero-times-infinity"
  | "infinity-by-infinity"
  | "all-masked"
  | "out-of-domain"
  | "overflow"
  | "empty"
  | "unknown";

export interface OperandElement {
  /** The layer or parameter that made the tensor, or `null` for a literal. */
  name: string | null;
  /** Its layer, if a pass has left the tensor with only a node's name. */
  layer?: string;
  index: number[];
  value: number;
}

/** Where one element became a NaN or an infinity. */
export interface NonFiniteElement {
  /** What `trace.get` gives the tensor under, which is mostly the layer's name. `null` for a literal. */
  name: string | null;
  /** The layer of the model's file, unless it is a parameter or the answer is by node. */
  layer?: string;
  /** The layer's operator. `null` for a value that was given. */
  op: string | null;
  /** Which of the node's values, as in `history`, if it took several. */
  round: number | null;
  /** Which tensor, if its value is a tuple. */
  field: number | null;
  /** Whether the tensor stays inside its layer, so that `name` gives another one and `index` is empty. */
  inside: boolean;
  /** The dtype in which it arose. */
  dtype: DType;
  index: number[];
  value: number;
  /** How many of the tensor's `size` elements are NaN, if this one is, or else infinite. */
  count: number;
  size: number;
  cause: NonFiniteCause;
  /** The elements that made it. Of a sum over many, those that decide. */
  operands: OperandElement[];
  /** For a value that was given: the first layer to take it on. */
  usedBy: string | null;
  /** All of the above, in words. */
  message: string;
}

/** Infinities that the outputs do not depend on. */
export interface HarmlessInfinity {
  /** Where they begin. For a literal, the node that it is written in. */
  name: string;
  purpose: "mask" | "bound" | "unused";
  /** The node that turns them into finite values. */
  endsAt: string;
}

/** A finite element that a NaN or an infinity has made wrong. */
export interface WrongElement {
  index: number[];
  value: number;
  /** What it is without the overflow. `null` if what it depends on stands for no number. */
  expected: number | null;
}

export interface DependentOutput {
  name: string;
  /** How many of its `size` elements are affected, and the worst. Both are `null` if that cannot be followed. */
  count: number | null;
  size: number;
  element: WrongElement | null;
}

/** Where a NaN or an infinity turned into finite numbers that the outputs depend on. */
export interface SwallowedValue extends HealthEntry {
  round: number | null;
  /** An element of that layer's result. `null` if it happens further inside the layer, or in a tuple. */
  element: WrongElement | null;
  outputs: DependentOutput[];
}

export interface NonFiniteExplanation extends NonFiniteElement {
  /** If not, the outputs are finite. */
  reachesOutput: boolean;
  /** Where each infinity among `operands` began. */
  origins: NonFiniteElement[];
  harmless: HarmlessInfinity[];
  /** `null` unless the outputs are finite and yet depend on the element. */
  swallowed: SwallowedValue | null;
  /** The verdict: whether the outputs are finite, and depend on no NaN or infinity. */
  benign: boolean;
  /** The element, its origins and what became of it, in a few sentences. */
  summary: string;
}

export interface HealthOptions extends DiagnosisOptions {
  /** The share of a quantised tensor that may lie at the ends of its range; by default 0.01. */
  saturation?: number;
}

export interface HealthEntry {
  /** What `trace.get` gives the tensor under, which is mostly the layer's name. */
  name: string;
  /** The layer of the model's file and its operator, unless it is a parameter or the answer is by node. */
  layer?: string;
  op?: string;
  message: string;
}

export interface DeadChannels extends HealthEntry {
  axis: number;
  /** Those that are zero everywhere, of `total`. */
  channels: number[];
  total: number;
}

export interface Saturation extends HealthEntry {
  dtype: DType;
  /** How many of the `size` elements are the dtype's lowest, and its highest. */
  low: number;
  high: number;
  size: number;
}

export interface HalfOverflow extends HealthEntry {
  /** How many of the `size` elements are finite, but would not be as float16. */
  count: number;
  size: number;
  largest: number;
  index: number[];
  /** Whether an operand has such values too. */
  inherited: boolean;
}

/** Each list is in the order of evaluation. */
export interface Health {
  dead: DeadChannels[];
  saturated: Saturation[];
  float16: HalfOverflow[];
}

export interface Cost {
  ms: number;
  multiplyAdds: number;
  /** A multiply-add is two. */
  operations: number;
  /** False if some operator's arithmetic is not known, and is left out. */
  counted: boolean;
  bytesRead: number;
  bytesWritten: number;
}

/** A layer, or with `nodes` a Relay node. */
export interface NodeProfile extends Cost {
  name: string;
  op: string;
  /** The layer that it lies in; by node, the node of main or the global function. */
  within: string | null;
  /** How often it was evaluated. The costs are sums. */
  calls: number;
  /** Of the run's time, without that of the rows that it runs or holds. All rows' shares add up to 1. */
  share: number;
  kernel: string;
  /** The row whose kernel computed this one too, and whose `ms` covers both. */
  fusedInto: string | null;
}

export interface Profile {
  nodes: NodeProfile[];
  /** Of the rows that are not within another, which include what they call. */
  total: Cost;
}

export interface ReproducerOptions extends DiagnosisOptions {
  /** Layers or nodes to begin at. By default it begins at the layer's inputs. */
  from?: NodeName | readonly NodeName[];
  /** Which of the node's values, as in `history`; by default the last. */
  round?: number;
  /** What `files` are: Relay with its tensors, one ONNX file that holds its inputs, or a folder like those of ONNX's tests. */
  format?: "relay" | "onnx" | "onnx-test";
  /** For `"onnx-test"`: the execution provider that the folder's script tries, such as `CUDAExecutionProvider`. */
  provider?: string;
}

export interface Reproducer {
  /** Of the layer or node in the model that it was cut from. */
  name: string;
  /** Relay text, whose result is the node's value. */
  text: string;
  inputs: Record<string, Tensor>;
  /** What the node gave in the run. */
  result: Value;
  /** By default `model.relay`, `inputs.npz`, and the result as `expected.npz`. */
  files: Record<string, Uint8Array>;
  /** For `encodeLink` or `encodePage`. */
  scene: Scene;
}
