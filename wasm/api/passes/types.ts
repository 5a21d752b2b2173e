// The types of passes and of derived models.

import type { Expr } from "../builder/expr.js";
import type { NodeName } from "../types.js";

export interface PassInfo {
  name: string;
  /** One sentence on what it does. */
  summary: string;
  /** TVM runs it from this level on. */
  optLevel: number;
  /** `default` is as Relay writes it. */
  options: { name: string; default: string }[];
}

/** By TVM's names for them. */
export type PassOptions = Readonly<Record<string, number | boolean | string | readonly string[] | undefined>>;

// `M` is `Model`, whose methods take and give these.

export interface CustomPassOf<M> {
  name: string;
  /** Gives a new main function, or a new model, which its stage then owns, or the model that it was given. */
  run(model: M): M | Expr;
  /** The stage that it follows: the last of that name. By default it comes just before FuseOps. */
  after?: string;
  summary?: string;
}

export interface PipelineOptionsOf<M> {
  /** From 0 to 3, and by default 3. */
  optLevel?: number;
  /** The names of passes to leave out. */
  disable?: string | readonly string[];
  /** Bound parameters that are to stay parameters, and not become constants. */
  inputs?: string | readonly string[];
  /** Further passes: one's own, for which a named function will do, or the names of those that `apply` takes. */
  passes?: readonly (string | CustomPassOf<M> | CustomPassOf<M>["run"])[];
}

export interface StageOf<M> {
  /** `"source"`, `"BindParams"` or the name of a pass. */
  pass: string;
  summary: string;
  /** The caller's to dispose, like any other. */
  model: M;
  /** Whether it differs from the stage before. */
  changed: boolean;
}

export interface SliceOptions {
  /** The nodes that become inputs. */
  from?: NodeName | readonly NodeName[];
  /** The nodes that become outputs. By default the model's own outputs. */
  to?: NodeName | readonly NodeName[];
}

/** A node or parameter of a model as it was loaded. */
export interface SourceNode {
  /** Tells it from its namesakes in other models. */
  id: number;
  name: string;
  /** Whether the derived node has its very value, and does not just do some of its work. */
  holdsValue: boolean;
}

/** What became of a node. The names are those of the later model. */
export interface Fate {
  /** `rewritten`: other operators do its work. `folded`: it is part of a constant. */
  kind: "kept" | "rewritten" | "fused" | "folded" | "removed";
  /** The nodes that do its work. */
  nodes: string[];
  /** The one that has its very value. */
  holder: string | null;
  /** The calls of the fused functions that those lie in. */
  kernels: string[];
  /** All of the above, in words. */
  message: string;
}
