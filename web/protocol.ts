// What the page and its worker say to each other.
import type { Stats } from "relayscope";

export interface RunRequest {
  /** Relay text, or a binary model. */
  source: string | File;
  tensorFiles: File[];
  /** For whatever the files do not give. */
  seed: number;
}

/** A node, input or parameter. */
export interface Item {
  name: string;
  /** The operator, or "parameter". */
  op: string;
  /** As short as it can be said: "1×3×16×16". */
  shape: string;
  line: number | null;
  aliases: string[];
  inputs: string[];
}

export interface RunResult {
  items: Item[];
  nodeCount: number;
  generated: string[];
  warnings: string[];
  milliseconds: number;
  /** A binary model as Relay text. The items' lines are then lines of this. */
  listing: string | null;
}

export interface ViewRequest {
  name: string;
  /** Which tensor of a tuple. */
  field: number;
  /** The index of the first element wanted; missing axes are 0. */
  origin: number[];
}

export type Element = number | bigint;

export interface TensorView extends ViewRequest {
  /** For a tuple, the path to each tensor in it: ".0", ".1.0". */
  fields: string[];
  dtype: string;
  shape: number[];
  statistics: Stats;
  /** A window on the last two axes, starting at `origin`. */
  rows: Element[][];
}

export interface Problem {
  message: string;
  line?: number;
  column?: number;
}

export interface Calls {
  run(request: RunRequest): Promise<RunResult>;
  view(request: ViewRequest): Promise<TensorView>;
}

export type Request = {
  [Name in keyof Calls]: { id: number; call: Name; input: Parameters<Calls[Name]>[0] };
}[keyof Calls];

/** Errors lose their own fields between threads, so a failure travels as a Problem. */
export type Reply = { id: number; result: unknown } | { id: number; problem: Problem };
