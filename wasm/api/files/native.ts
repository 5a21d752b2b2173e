// What wasm/bindings/files.cpp exports. It reads a file where it lies, and only as far as it needs.

import type { Handle, NativeModel, NativeRecord, Outcome } from "../native.js";
import type { ModuleListing } from "../types.js";
import type { NativeFile } from "./ranged.js";

export interface NativeBudget extends Handle {
  /** Tells of weights that are about to be read. */
  expect(bytes: number): void;
}

export interface NativeLoadOptions {
  externalData: [string, NativeFile][];
  budget: NativeBudget;
  shapes: [string, number[]][];
  extents: [string, number][];
  module: number | undefined;
  tvm: string;
}

export interface NativeTensorFile {
  record: NativeRecord;
  /** The names of entries that hold no numbers. */
  skipped: string[];
  /** Whether the format holds just one tensor, whose name may be empty. */
  isSingle: boolean;
  /** Says which run these are from, if the file holds others. Otherwise it is empty. */
  choice: string;
}

export interface FileKind {
  /** `unsupported` is a format that is recognised and not read. Whether `tensors` are sound shows when they are read. */
  kind: "model" | "tensors" | "unsupported" | "unknown";
  /** For the last two kinds: what the file is, and what to do next. */
  reason: string;
  /** Whether it is a model whose name has its format's ending, unlike a log that quotes one. */
  isNamedAsModel: boolean;
}

declare module "../native.js" {
  interface Native {
    WeightBudget: new (limit: number | undefined) => NativeBudget;
    load(file: NativeFile, options: NativeLoadOptions): Outcome<NativeModel>;
    externalFiles(file: NativeFile): Outcome<string[]>;
    listModules(file: Uint8Array): Outcome<ModuleListing[]>;
    identifyFile(start: Uint8Array, size: number, name: string): Outcome<FileKind | undefined>;
    /** Without a budget, no tensor stays in the file. */
    readTensors(file: NativeFile, budget: NativeBudget | undefined): Outcome<NativeTensorFile>;
    /** Gives nothing for text and raw data. */
    readAnyTensors(
      file: NativeFile,
      name: string,
      budget: NativeBudget | undefined,
    ): Outcome<NativeTensorFile | undefined>;
    writeTensors(record: NativeRecord, format: string): Outcome<{ address: number; length: number }>;
    writeTensor(record: NativeRecord): Outcome<{ address: number; length: number }>;
    writeZip(record: NativeRecord): Outcome<{ address: number; length: number }>;
  }
}
