// What wasm/bindings/records.cpp exports, and its neighbours for the same work.

import type { NativeModel, NativeRecord, Outcome } from "../native.js";
import type { DType, PortInfo, TypeInfo } from "../types.js";

export interface Parameter extends PortInfo {
  /** Whether its type is written, and not just inferred. */
  isDeclared: boolean;
}

declare module "../native.js" {
  interface Native {
    parametersNamed(model: NativeModel, names: readonly string[]): Outcome<(Parameter | null)[]>;
    entryTypes(record: NativeRecord): Outcome<TypeInfo[]>;
    convertEntry(record: NativeRecord, index: number, dtype: DType, shape: number[]): Outcome<void>;
    shareEntry(from: NativeRecord, index: number, to: NativeRecord, name: string): Outcome<void>;
    entriesEqual(left: NativeRecord, leftIndex: number, right: NativeRecord, rightIndex: number): Outcome<boolean>;
    nearestNames(name: string, candidates: readonly string[]): Outcome<string[]>;
  }

  interface NativeRun {
    generated(): Outcome<string[]>;
    warn(warning: string): void;
  }
}
