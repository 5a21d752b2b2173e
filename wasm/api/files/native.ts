// What wasm/bindings/files.cpp exports. It reads a Uint8Array where it lies, and only as far as it needs.

import type { NativeModel, NativeRecord, Outcome } from "../native.js";
import type { ModuleListing } from "../types.js";

export interface NativeLoadOptions {
  externalData: [string, Uint8Array][];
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
    load(file: Uint8Array, options: NativeLoadOptions): Outcome<NativeModel>;
    externalFiles(file: Uint8Array): Outcome<string[]>;
    listModules(file: Uint8Array): Outcome<ModuleListing[]>;
    identifyFile(start: Uint8Array, size: number, name: string): Outcome<FileKind | undefined>;
    readTensors(file: Uint8Array): Outcome<NativeTensorFile>;
    /** Gives nothing for text and raw data. */
    readAnyTensors(file: Uint8Array, name: string): Outcome<NativeTensorFile | undefined>;
    writeTensors(record: NativeRecord, format: string): Outcome<{ address: number; length: number }>;
    writeTensor(record: NativeRecord): Outcome<{ address: number; length: number }>;
  }
}
