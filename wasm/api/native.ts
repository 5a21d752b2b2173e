// What the C++ in wasm/bindings/ exports.

import type { ErrorCode } from "./errors.js";
import type * as api from "./types.js";

export type Outcome<T> =
  { value: T; error?: undefined } | { error: { code: ErrorCode; message: string; line: number; column: number } };

/** Memory that stays valid until `releaseBorrowed`. */
export type Borrowed = { dtype: api.DType; shape: number[]; address: number } | Borrowed[];

export interface Handle {
  delete(): void;
}

export interface NativeRecord extends Handle {
  /** Gives the address to write the elements to. */
  pushTensor(dtype: api.DType, shape: readonly number[]): Outcome<number>;
  castTop(dtype: api.DType): Outcome<void>;
  pushTuple(count: number): Outcome<void>;
  nameTop(name: string): Outcome<void>;
  keys(): Outcome<string[]>;
  valueAt(index: number): Outcome<Borrowed>;
}

export interface NativeModel extends Handle {
  inputs(): Outcome<api.PortInfo[]>;
  outputs(): Outcome<api.PortInfo[]>;
  warnings(): Outcome<string[]>;
  nodes(): Outcome<Omit<api.NodeInfo, "index">[]>;
  indexOf(name: string): Outcome<number>;
  boundParameters(): Outcome<{ name: string; id: number }[]>;
  boundValue(id: number): Outcome<Borrowed>;
  constants(): Outcome<Borrowed>;
  parameterTypes(keys: string[], rename: [string, string][]): Outcome<(api.TypeInfo | null)[]>;
  nodeType(name: string): Outcome<api.TypeInfo>;
  bind(record: NativeRecord, rename: [string, string][]): Outcome<NativeModel>;
  match(record: NativeRecord, rename: [string, string][]): Outcome<(string | null)[]>;
  fill(seed: bigint, except: string[]): Outcome<NativeModel>;
  withShapes(shapes: [string, number[]][]): Outcome<NativeModel>;
  toText(types: boolean, metadata: boolean): Outcome<string>;
}

export interface NativeRunOptions {
  /** `null` for all. */
  keep: api.NodeName[] | null;
  keepIfRun: number[];
  until: api.NodeName[];
  fill: bigint | undefined;
  fast: boolean;
  memory: number | undefined;
  reuse: NativeTrace | undefined;
}

export interface NativeRun extends Handle {
  /** Gives the trace once the run is finished. */
  advance(milliseconds: number): Outcome<NativeTrace | undefined>;
  progress(): Outcome<api.Progress>;
}

export interface NativeTrace extends Handle {
  outputs(): Outcome<Borrowed>;
  get(name: api.NodeName): Outcome<Borrowed>;
  has(name: api.NodeName): Outcome<boolean>;
  history(name: api.NodeName): Outcome<Borrowed>;
  operands(name: api.NodeName): Outcome<Borrowed>;
  nameAt(index: number): Outcome<string>;
  names(): Outcome<string[]>;
  executed(): Outcome<string[]>;
  generated(): Outcome<string[]>;
  warnings(): Outcome<string[]>;
  timings(): Outcome<api.Timing[]>;
  /** How many nodes have been computed again. Tests count work by it. */
  recomputed(): Outcome<number>;
}

export interface Native {
  wasmMemory: WebAssembly.Memory;
  Record: new () => NativeRecord;
  start(threads: number): Outcome<void>;
  bytesInUse(): number;
  releaseBorrowed(): void;
  parametersOf(model: NativeModel): Outcome<api.ParameterInfo[]>;
  toListing(model: NativeModel): Outcome<api.Listing>;
  termsOf(trace: NativeTrace, name: api.NodeName, index: number[]): Outcome<api.Terms | null>;
  largestDifference(ours: NativeTrace, theirs: NativeTrace, name: api.NodeName | undefined): Outcome<number>;
  layers(model: NativeModel): Outcome<api.LayerInfo[]>;
  layerOf(model: NativeModel, name: api.NodeName): Outcome<string | null>;
  describeNode(model: NativeModel, name: api.NodeName): Outcome<string>;
  listOperators(): Outcome<api.OperatorInfo[]>;
  usersOf(model: NativeModel, name: string): Outcome<string[]>;
  layoutOf(trace: NativeTrace, name: api.NodeName): Outcome<api.Layout | null>;
  quantizationOf(trace: NativeTrace, name: api.NodeName): Outcome<{ tensors: Borrowed; source: string } | null>;
  dequantized(trace: NativeTrace, name: api.NodeName): Outcome<Borrowed>;
  statsOfNode(trace: NativeTrace, name: api.NodeName): Outcome<api.Stats>;
  statsOfTensor(record: NativeRecord): Outcome<api.Stats>;
  beginRun(model: NativeModel, inputs: NativeRecord, set: NativeRecord, options: NativeRunOptions): Outcome<NativeRun>;
}

export type NativeFactory = (settings: {
  workerCount: number;
  locateFile?: (file: string) => string;
}) => Promise<Native>;
