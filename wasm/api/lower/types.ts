// What lowering gives. All of it is plain data, which can be posted to a worker or saved as JSON.

import type { DType } from "../types.js";

/** For each node's name, the lines of a text that do its work, counted from 1. A line may belong to several. */
export type NodeLines = Record<string, number[]>;

export type LoweringStepName = "plain" | "inlined" | "scheduled";

/** The TIR at one point on the way. */
export interface LoweringStep {
  name: LoweringStepName;
  /** A sentence on what the step does. */
  summary: string;
  text: string;
  lines: NodeLines;
}

export interface KernelBuffer {
  /** As in the texts: `p0`, `T_relu`. */
  name: string;
  dtype: DType;
  shape: number[];
}

export interface KernelInput extends KernelBuffer {
  /** The node or parameter whose value it takes, or `null` for a constant without a name. */
  node: string | null;
}

/** A fused function, or an operator outside one. */
export interface LoweredKernel {
  /** In TVM's style, and unique in the model: `fused_nn_conv2d_add_nn_relu`. */
  name: string;
  /** The nodes whose work it does. */
  nodes: string[];
  /** The nodes that call the fused function, and so hold its result. */
  callers: string[];
  /** The compute definitions. */
  te: string;
  /** The loops under our schedule, which is the last of `steps`. */
  tir: string;
  lines: { te: NodeLines; tir: NodeLines };
  /** The plain loops, then with elementwise stages inlined, then scheduled. */
  steps: LoweringStep[];
  inputs: KernelInput[];
  outputs: KernelBuffer[];
  /** The operators that have no definition here, and are calls of their plain kernels. */
  external: { node: string; op: string }[];
  /** Why it could not be lowered, as when a shape is symbolic. Each text is then this, as a comment. */
  note: string | null;
}

export interface LoopInfo {
  name: string;
  extent: number;
  /** Whether it runs over a reduction, and not over the output. */
  reduces: boolean;
  kind: "serial" | "unrolled" | "vectorized";
}

/** One nest of loops. */
export interface LoopNest {
  /** The tensor that it computes. */
  name: string;
  /** From the outermost. */
  loops: LoopInfo[];
}

export interface ScheduleOptions {
  /** The step to start from, by default `"inlined"`. */
  from?: LoweringStepName;
}
