// What wasm/bindings/compare.cpp exports.

import type { Borrowed, Handle, NativeModel, NativeRecord, NativeTrace, Outcome } from "../native.js";
import type { DType, Progress } from "../types.js";
import type { ComparisonRow, DumpNode, ErrorMeasures } from "./types.js";

/** As in `Counterpart::Form`. */
export const FORMS = { typed: 0, numbers: 1, bytes: 2 } as const;

export interface NativeDumpNode extends Omit<DumpNode, "outputs"> {
  /** `entry` is the tensor's place in the record. */
  outputs: { key: string; dtype: DType; shape: number[]; place?: number; entry: number | undefined }[];
}

/** `forms` has an item for each entry of the record that goes with it. */
export type NativeOther = { trace: NativeTrace } | { dump: NativeDumpNode[] } | { forms: number[] };

export interface NativeCompareOptions {
  rtol: number | undefined;
  atol: number | undefined;
  steps: number | undefined;
  rename: [string, string][];
  layout: string | undefined;
  isolate: boolean;
  nodes: boolean;
  arePaths: boolean;
}

export type NativeRow = Omit<ComparisonRow, keyof ErrorMeasures> & { total: ErrorMeasures | null };

export interface NativeResult {
  rows: NativeRow[];
  outputs: NativeRow[];
  missingOutputs: string[];
  parameters: NativeRow[];
  nodes: number;
  layers: number | null;
  unmatched: { key: string; reason: string; candidates: string[]; auxiliary: boolean; unknown: boolean }[];
}

/** As in core/model/parameter_uses.h. */
export interface ParameterUse {
  name: string;
  use: "data" | "weight" | "adjustment";
  isOpen: boolean;
  isInput: boolean;
}

/** As in `compare::Premise`. */
export interface NativePremise {
  name: string;
  theirs: string | null;
  feedsFirstFault: boolean;
}

export interface NativeComparison extends Handle {
  /** Whether it is finished. */
  advance(): Outcome<boolean>;
  progress(): Outcome<Progress>;
  premises(): Outcome<NativePremise[]>;
  result(): Outcome<NativeResult>;
}

declare module "../native.js" {
  interface Native {
    beginComparison(
      ours: NativeTrace,
      record: NativeRecord,
      other: NativeOther,
      options: NativeCompareOptions,
    ): Outcome<NativeComparison>;
    parameterUses(model: NativeModel): Outcome<ParameterUse[]>;
    parameterUsesIn(trace: NativeTrace): Outcome<ParameterUse[]>;
    comparedTensors(
      ours: NativeTrace,
      record: NativeRecord,
      other: NativeOther,
      row: Pick<ComparisonRow, "node" | "reading">,
    ): Outcome<Borrowed>;
  }
}
