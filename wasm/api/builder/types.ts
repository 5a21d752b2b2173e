// The builder's plain data: types and attributes.

import type { Dimension, DType } from "../types.js";

/** A Relay type. `null` is one that is not known. */
export type RelayType =
  | { dtype: DType; shape: Dimension[] }
  | { fields: RelayType[] }
  | { params: RelayType[]; result: RelayType; typeParams: string[] }
  | { ref: RelayType }
  | { dataType: string; args: RelayType[] }
  | { variable: string }
  | null;

/** A `RelayType`, in which `dtype` is `"float32"` unless given, and empty lists may be left out. */
export type TypeInput =
  | { shape: readonly Dimension[]; dtype?: DType }
  | { fields: readonly TypeInput[] }
  | { params: readonly TypeInput[]; result?: TypeInput; typeParams?: readonly string[] }
  | { ref: TypeInput }
  | { dataType: string; args?: readonly TypeInput[] }
  | { variable: string }
  | null;

/** `null` is Relay's `None`. `opaque` holds Relay text that running never looks into, such as a device. */
export type Attribute = number | bigint | boolean | string | null | { opaque: string } | readonly Attribute[];
export type Attributes = Readonly<Record<string, Attribute | undefined>>;

export interface FunctionOptions {
  /** The declared type of the result. */
  result?: TypeInput;
  typeParams?: readonly string[];
  /** Such as `{ Primitive: 1 }`. */
  attrs?: Attributes;
}

export interface DataTypeInput {
  typeParams?: readonly string[];
  /** The types of each constructor's fields. */
  ctors: Readonly<Record<string, readonly TypeInput[]>>;
}

export interface UnsupportedOptions {
  attrs?: Attributes;
  /** What the call is said to give. */
  type?: TypeInput;
  /** Why it cannot be run, for the error of a run that needs it. */
  reason?: string;
}

export type SourceLanguage = "js" | "python";
