// The types of the public API.
import type { OperandRole, OperatorFamily } from "./operators.js";

export type * from "./operators.js";

/** The typed array that holds each dtype. `float16` and `bfloat16` are raw bits: see `decodeHalf`. */
export interface ArrayOfDType {
  bool: Uint8Array;
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  uint8: Uint8Array;
  uint16: Uint16Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
  float16: Uint16Array;
  bfloat16: Uint16Array;
  float32: Float32Array;
  float64: Float64Array;
}

export type DType = keyof ArrayOfDType;
export type TensorData = ArrayOfDType[DType];

/** Row-major, in the layout that the program declares. Checking `dtype` narrows `data`. */
export type Tensor<D extends DType = DType> = { [K in D]: { dtype: K; shape: number[]; data: ArrayOfDType[K] } }[D];

/** A node's value: an array for a tuple, and for a data type the tensors in it. */
export type Value = Tensor | Value[];

export type Scalar = number | bigint | boolean;
export type NestedArray = readonly (Scalar | NestedArray)[];

/** A tensor, one of onnxruntime's or, where the type is known, bare data. For a tuple, an array of these. */
export type TensorInput =
  | { dtype: DType; shape: readonly number[]; data: ArrayBufferView | readonly Scalar[] }
  | { type: string; dims: readonly number[]; data: unknown }
  | ArrayBufferView
  | NestedArray
  | Scalar
  | readonly TensorInput[];

export type TensorRecord = Readonly<Record<string, TensorInput>>;

export type BinarySource = ArrayBuffer | ArrayBufferView | Blob | Response | URL;
/** A string is Relay text, never a path. */
export type ModelSource = string | BinarySource;
export type TensorFormat = "npz" | "params" | "safetensors";

/** A number, the name of a symbolic dimension, or `null` if unknown. */
export type Dimension = number | string | null;

/** `dtype` and `shape` are `null` for what is not known to be a tensor. */
export interface TypeInfo {
  dtype: DType | null;
  shape: Dimension[] | null;
  /** For a tuple. */
  fields?: TypeInfo[];
}

export interface PortInfo extends TypeInfo {
  name: string;
}

export interface ParameterInfo extends PortInfo {
  /** Whether it has a value, whose type this then is. */
  bound: boolean;
  /** Where it is declared in the text as it was given. */
  line: number | null;
}

export type AttributeValue = number | boolean | string | null | AttributeValue[];

export interface NodeInfo extends TypeInfo {
  name: string;
  index: number;
  /** The operator, or a word such as `tuple`, `field`, `if`, `fn` or `call`. */
  op: string;
  /** `null` unless it calls an operator that can be run. */
  family: OperatorFamily | null;
  /** As Relay writes it. */
  type: string;
  aliases: string[];
  /** The names of the nodes and parameters that it reads. Literals have none. */
  inputs: string[];
  /** The role of each of `inputs`. It is empty where `family` is `null`. */
  inputRoles: OperandRole[];
  /** Of a call, with the defaults filled in. */
  attributes: Record<string, AttributeValue>;
  /** The node or global function that it lies in, or `null` in main itself. */
  parent: string | null;
  /** The name of the layer whose work it does, or `null` if it does none, as the tuple of an ONNX model's outputs. */
  layer: string | null;
  /** What the model's own file calls this very value: a layer's name or a tensor's. For a value inside a layer, `name`. */
  label: string;
  /** In the text as it was given. */
  line: number | null;
}

/** A node of the model's own file, such as an ONNX node. In Relay text it is a line. */
export interface LayerInfo {
  /** No other layer has it, and it selects the layer's result wherever a name is taken. */
  name: string;
  /** The format's own word, such as `Conv`. */
  op: string;
  /** Tensor names, as in the file. */
  inputs: string[];
  outputs: string[];
  /** The Relay nodes that it became. A layer that only passes a value on has none. */
  nodes: string[];
  /** Its module path, such as `layer1.0.conv1`, where the file has one. */
  scope: string | null;
  /** The layer whose branch, body or function it lies in. */
  parent: string | null;
  /** The node or parameter that its name selects, or `null` if the program does not compute that value. */
  result: string | null;
}

/** A layer's or a tensor's name, another of a node's names, or its index in `nodes`. */
export type NodeName = string | number;

export type SimdKind = "relaxed" | "strict";

export interface InitOptions {
  /** By default one a core, up to 8, where threads can run. */
  threads?: number;
  /** By default relaxed SIMD where the engine has it. */
  simd?: SimdKind;
  /** The folder that holds the `.wasm` files, or one of them. By default they are found beside the library. */
  wasmUrl?: string | URL;
}

export interface Build {
  simd: SimdKind;
  threads: number;
}

export interface LoadOptions {
  /** A record, a tensor file, or a list of those, such as shards. */
  params?: TensorRecord | BinarySource | readonly (TensorRecord | BinarySource)[];
  /** From a key in `params` to the name of a parameter. */
  rename?: BindOptions["rename"];
  /** ONNX's external data, by the file names in the model. */
  externalData?: Readonly<Record<string, BinarySource>>;
  /** Pins symbolic dimensions: an input's name with its shape, or a dimension's name with its size. */
  shapes?: Readonly<Record<string, number | readonly number[]>>;
  /** Which of the modules in a text, counted from 0 as in `listModules`. */
  module?: number;
  /** The release of TVM that printed the text, such as `"0.7"`, for calls that it leaves with two readings. */
  tvm?: string;
  /**
   * The bytes of weights to hold. Larger files stay open, and the rest is read from them when it is needed. By default
   * that happens only to weights that do not fit the memory.
   */
  weightMemory?: number;
}

export interface ModuleListing {
  /** The words that introduce it, such as the name of a pass. */
  title: string;
  firstLine: number;
  lastLine: number;
}

export interface BindOptions {
  /** From a key of the record to the name of a parameter, or to "" to leave it out. */
  rename?: Readonly<Record<string, string>>;
  /** Makes tensors that match no parameter only a warning, even where they may be misspelt. */
  allowUnused?: boolean;
}

export interface FillOptions {
  /** Parameters to leave unbound. */
  except?: string | readonly string[];
}

export interface TextOptions {
  /** Whether each line ends with its type, as a comment. By default it does. */
  types?: boolean;
  /** Whether the `#[metadata]` table follows, with the constants. By default it does. */
  metadata?: boolean;
}

export interface Listing {
  /** Relay text without types or metadata. */
  text: string;
  /** The line of each node and parameter, from 1. */
  lines: Map<string, number>;
}

export interface Progress {
  /** Nodes. A call of a function counts as one. */
  done: number;
  total: number;
  /** The node that is next or under way, or `null` at the end. */
  name: string | null;
}

/** `min`, `max`, `mean`, `std` and `histogram` are of the finite values; the first four are NaN if there are none. */
export interface Stats {
  min: number;
  max: number;
  mean: number;
  std: number;
  zeros: number;
  nans: number;
  infs: number;
  /** Counts in 64 equal bins from `min` to `max`. */
  histogram: number[];
}

/** What makes one element. Term `i` is the product of each operand's `values[i]`. */
export interface Terms {
  /** The convolution, product or pool whose terms they are. In a layer it may come before a bias. */
  node: string;
  kind: "sum" | "mean" | "maximum";
  /** The data, and then any weights. */
  operands: {
    name: string | null;
    shape: number[];
    layout: string | null;
    /** Into the operand's `data`. */
    offsets: number[];
    /** Less any zero point. */
    values: number[];
  }[];
  /** What a mean divides by, which may count padding. Otherwise 1. */
  divisor: number;
  /** The element, worked out again in double precision. */
  total: number;
}

export interface Layout {
  /** Such as `"NHWC"`, `"NCHW4c"` or `"OIHW"`. */
  layout: string;
  /** The layer that names it. */
  source: string;
}

/** An integer `q` stands for `(q - zeroPoint) * scale`. Each is a scalar, or has the tensor's rank and broadcasts to it. */
export interface Quantization {
  scale: Tensor<"float32">;
  zeroPoint: Tensor<"int32">;
  /** The layer that gives them. */
  source: string;
}

export interface Timing {
  name: string;
  /** Begins with `xnnpack`, `simd`, `reference` or `loops`. */
  kernel: string;
  ms: number;
  /** The node whose kernel computed this one too, and whose `ms` covers both. */
  fusedInto?: string;
}

export interface MemoryUsage {
  /** Bytes of WebAssembly memory, which never shrinks. */
  heap: number;
  /** Bytes of it that are in use. */
  used: number;
  /** How many have not been disposed or collected. */
  models: number;
  traces: number;
}
