// Hands the other side of a comparison to the core, in whichever form it came.

import { describe, entriesOf, isRecord, refuse } from "../checks.js";
import { ARRAYS } from "../dtypes.js";
import type { Engine } from "../engine.js";
import { addEntries } from "../inputs.js";
import { Model } from "../model.js";
import type { NativeRecord } from "../native.js";
import { Trace } from "../trace.js";
import type { DType, Tensor, TensorRecord } from "../types.js";
import { FORMS, type NativeOther } from "./native.js";
import type { Dump, Reference } from "./types.js";

export type Other = Trace | TensorRecord | Reference;
type Entry = [key: string, input: unknown, form: number];

/** No tensor is a string, so a record with one called `kind` is not mistaken for a reference. */
export function isReference(other: unknown): other is Reference {
  return isRecord(other) && (other.kind === "dump" || other.kind === "files");
}

const isTensor = (input: unknown) => typeof input === "object" && input !== null && "data" in input;
const isTuple = (input: unknown): input is unknown[] =>
  Array.isArray(input) && (isTensor(input[0]) || isTuple(input[0]));

function entriesOfInput(key: string, input: unknown): Entry[] {
  if (isTuple(input)) return input.flatMap((field, index) => entriesOfInput(`${key}.${index}`, field));
  return [[key, input, isTensor(input) ? FORMS.typed : FORMS.numbers]];
}

function entriesOfOther(other: TensorRecord | Reference): Entry[] {
  if (!isReference(other)) {
    if (!isRecord(other) || other instanceof Model)
      refuse(`the other side must be a trace, a record of tensors, a dump or a file, but is ${describe(other)}`);
    return Object.entries(other).flatMap(([key, input]) => entriesOfInput(key, input));
  }
  if (other.kind === "dump") {
    return other.nodes.flatMap(({ outputs }) =>
      outputs.flatMap(({ key, tensor }) => (tensor ? entriesOfInput(key, tensor) : [])),
    );
  }
  const headerless = entriesOf(other.headerless, "headerless").map(([key, bytes]): Entry => [key, bytes, FORMS.bytes]);
  const untyped = new Set(other.untyped);
  const tensors = entriesOfOther(other.tensors).map((entry): Entry => {
    if (!untyped.has(entry[0])) return entry;
    // A table's two axes stand for any number of its node's.
    const tensor = entry[1] as Tensor;
    return [entry[0], tensor.shape.length > 2 ? tensor : tensor.data, FORMS.numbers];
  });
  return [...tensors, ...headerless];
}

/** Bare data is taken as it is, and shaped by its node later. */
function dtypeOfBare(input: unknown): DType {
  if (!ArrayBuffer.isView(input))
    return [input].flat(Number.POSITIVE_INFINITY).some((item) => typeof item === "bigint") ? "int64" : "float64";
  const kind = (input as Uint8Array)[Symbol.toStringTag];
  return (Object.keys(ARRAYS) as DType[]).find((dtype) => dtype !== "bool" && ARRAYS[dtype].name === kind) ?? "uint8";
}

function nativeDumpOf({ nodes }: Dump): NativeOther {
  let entries = 0;
  const dump = nodes.map((node) => ({
    ...node,
    outputs: node.outputs.map(({ tensor, ...output }) => ({ ...output, entry: tensor ? entries++ : undefined })),
  }));
  return { dump };
}

/** Fills `record` with the other side's tensors, or only with the one called `key`. */
export function nativeOtherOf(engine: Engine, record: NativeRecord, other: Other, key?: string): NativeOther {
  if (other instanceof Trace) {
    if (other.owned.engine !== engine) refuse("the two traces come from different starts of the runtime");
    return { trace: other.owned.handle };
  }
  const entries = entriesOfOther(other).filter((entry) => key === undefined || entry[0] === key);
  if (key !== undefined && entries.length === 0) refuse(`the other side has no tensor called ${describe(key)}`);
  addEntries(
    engine,
    record,
    entries.map(([name, input]) => [name, input]),
    (index) => ({ dtype: dtypeOfBare(entries[index][1]), shape: [null] }),
  );
  return key === undefined && isReference(other) && other.kind === "dump"
    ? nativeDumpOf(other)
    : { forms: entries.map((entry) => entry[2]) };
}
