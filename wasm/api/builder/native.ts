// What wasm/bindings/builder.cpp exports. An expression is an integer there.

import type { Borrowed, NativeModel, NativeRecord, Outcome } from "../native.js";
import type { Attribute, RelayType } from "./types.js";

/** In the order of the C++ `ExprKind`. */
export const KINDS = [
  "var",
  "global",
  "constructor",
  "constant",
  "call",
  "apply",
  "tuple",
  "field",
  "let",
  "if",
  "function",
  "match",
  "ref",
  "refRead",
  "refWrite",
  "withUnused",
] as const;
export type NativeKind = (typeof KINDS)[number];

export type NativePattern = "_" | number | NativePattern[] | { ctor: string; fields: NativePattern[] };

/** What a node is made of beside its operands. */
export interface NativeParts {
  symbol?: string;
  attrs?: [string, Attribute][];
  type?: RelayType;
  value?: NativeRecord;
  unsupported?: string;
  index?: number;
  typeParams?: string[];
  patterns?: NativePattern[];
  partial?: boolean;
}

export interface NativeDetails
  extends Required<Pick<NativeParts, "attrs" | "index" | "typeParams" | "patterns" | "partial">> {
  name: string;
  aliases: string[];
  line: number;
  declared: RelayType;
}

export interface NativeLayer {
  name: string;
  op: string;
  inputs: string[];
  outputs: string[];
  scope: string;
  /** Its place in the list. */
  parent: number | undefined;
  nodes: number[];
  result: number | undefined;
}

export interface NativeDataType {
  name: string;
  typeParams: string[];
  /** Each constructor's fields, as a tuple type. */
  ctors: [string, RelayType][];
}

declare module "../native.js" {
  interface Native {
    makeExpr(kind: number, operands: number[], parts: NativeParts): Outcome<number>;
    rebuildExpr(id: number, children: number[]): Outcome<number>;
    replaceExpr(replaced: number, heir: number, isCopy: boolean): Outcome<void>;
    /** Gives its kind. */
    holdExpr(id: number): number;
    releaseExpr(id: number): void;
    childrenOfExpr(id: number): Outcome<number[]>;
    symbolOfExpr(id: number): Outcome<string>;
    describeExpr(id: number): Outcome<NativeDetails>;
    typeOfExpr(id: number): Outcome<RelayType>;
    valueOfExpr(id: number): Outcome<Borrowed>;
    functionsOfExpr(id: number): Outcome<[string, number][]>;
    defineModule(functions: [string, number][], dataTypes: NativeDataType[]): Outcome<number>;
    nameLayers(layers: NativeLayer[], tensors: [string, number][]): Outcome<void>;
    mainOfModel(model: NativeModel): Outcome<number>;
    loadExpr(id: number, shapes: [string, number[]][]): Outcome<NativeModel>;
    sourceOfModel(model: NativeModel, python: boolean): Outcome<string>;
  }
}
