// Copies users' tensors, in any of the forms that they may take, into WebAssembly memory.

import { filledShape, rangeOf, shapeText } from "./binding/fitting.js";
import { checkShape, describe, isRecord, refuse } from "./checks.js";
import { ARRAYS, checkDType, sizeOf } from "./dtypes.js";
import type { Engine } from "./engine.js";
import { about, RelayScopeError } from "./errors.js";
import { HeldTensor } from "./files/entries.js";
import type { NativeRecord } from "./native.js";
import type { Dimension, DType, TensorData, TypeInfo } from "./types.js";

/** The type that the entry at an index must have, if known; `null` if it matches nothing. Asked only for bare data. */
export type TypeLookup = (index: number) => TypeInfo | null | undefined;

/** What else holds the same bits as a dtype's own array. */
const OTHER_ARRAYS: Partial<Record<DType, string>> = { uint8: "Uint8ClampedArray", float16: "Float16Array" };

export function addEntries(
  engine: Engine,
  record: NativeRecord,
  entries: [string, unknown][],
  typeOf: TypeLookup,
): NativeRecord {
  const writer = new RecordWriter(engine, record);
  for (const [index, [name, input]] of entries.entries()) {
    if (input instanceof HeldTensor) {
      engine.take(engine.native.shareEntry(input.record, input.index, record, name));
      continue;
    }
    const type = isSelfDescribing(input) ? undefined : typeOf(index);
    try {
      // Bare data that matches nothing is only there to be reported as unused.
      writer.push(type === null ? [] : input, type ?? (type === null ? { dtype: "float32", shape: [0] } : undefined));
    } catch (error) {
      throw about(name, error);
    }
    engine.take(record.nameTop(name));
  }
  return record;
}

export function isSelfDescribing(input: unknown): boolean {
  if (Array.isArray(input)) return input.length > 0 && input.every(isTensorObject);
  return input instanceof HeldTensor || isTensorObject(input);
}

function isTensorObject(input: unknown): input is Record<string, unknown> {
  return typeof input === "object" && input !== null && "data" in input && ("dtype" in input || "dims" in input);
}

function mismatch(reason: string): never {
  throw new RelayScopeError("binding", reason);
}

class RecordWriter {
  constructor(
    readonly engine: Engine,
    readonly record: NativeRecord,
  ) {}

  push(input: unknown, type: TypeInfo | undefined): void {
    if (isTensorObject(input)) {
      this.#pushTensor(
        checkDType(input.dtype ?? input.type),
        checkShape(input.shape ?? input.dims, "the shape"),
        input.data,
      );
    } else if (Array.isArray(input) && (type?.fields || isSelfDescribing(input))) {
      for (const [index, field] of input.entries()) this.push(field, type?.fields?.[index]);
      this.engine.take(this.record.pushTuple(input.length));
    } else {
      this.#pushBare(input, type);
    }
  }

  #pushBare(input: unknown, type: TypeInfo | undefined): void {
    const isScalar = ["number", "bigint", "boolean"].includes(typeof input);
    if (!isScalar && !Array.isArray(input) && !ArrayBuffer.isView(input)) {
      const found = isRecord(input)
        ? `an object with the keys ${Object.keys(input).slice(0, 6).join(", ")}`
        : describe(input);
      refuse(`expected { dtype, shape, data }, a typed array or an array, but got ${found}`);
    }
    if (!type?.dtype || !type.shape) refuse("its type is not known here, so give it as { dtype, shape, data }");
    if (ArrayBuffer.isView(input)) {
      this.#pushTensor(type.dtype, shapeForFlat(type.shape, (input as TensorData).length), input);
      return;
    }
    const { shape, elements } = flatten(input);
    this.#pushTensor(type.dtype, shape.length > 1 ? shape : shapeForFlat(type.shape, elements.length), elements);
  }

  #pushTensor(dtype: DType, shape: number[], data: unknown): void {
    if (Array.isArray(data) && dtype.endsWith("float16")) {
      this.#pushTensor("float64", shape, typedArrayOf("float64", data, dtype));
      this.engine.take(this.record.castTop(dtype));
      return;
    }
    const array = Array.isArray(data) ? typedArrayOf(dtype, data) : checkTypedArray(dtype, data);
    if (array.length !== sizeOf(shape)) {
      mismatch(`the shape (${shape.join(", ")}) holds ${sizeOf(shape)} elements, but the data has ${array.length}`);
    }
    const address = this.engine.take(this.record.pushTensor(dtype === "bool" ? "uint8" : dtype, shape));
    if (array.length > 0) {
      this.engine
        .bytesAt(address, array.byteLength)
        .set(new Uint8Array(array.buffer, array.byteOffset, array.byteLength));
    }
    if (dtype === "bool") this.engine.take(this.record.castTop(dtype));
  }
}

function checkTypedArray(dtype: DType, data: unknown): TensorData {
  // The tag, unlike instanceof, also knows arrays from another frame.
  const kind = ArrayBuffer.isView(data) ? (data as TensorData)[Symbol.toStringTag] : undefined;
  if (kind && (kind === ARRAYS[dtype].name || kind === OTHER_ARRAYS[dtype])) return data as TensorData;
  return mismatch(`${dtype} data must be a ${ARRAYS[dtype].name} or a plain array, but is ${describe(data)}`);
}

/** A flat list can settle one open dimension. */
function shapeForFlat(declared: Dimension[], length: number): number[] {
  const known = declared.filter((extent) => typeof extent === "number");
  if (known.length === declared.length) return known;
  if (known.length < declared.length - 1)
    refuse(`flat data does not tell the shape ${shapeText(declared)}, so give it as { dtype, shape, data }`);
  return filledShape(length, declared) ?? mismatch(`${length} elements do not fill the shape ${shapeText(declared)}`);
}

export function flatten(input: unknown): { shape: number[]; elements: unknown[] } {
  const isList = (item: unknown): item is Iterable<unknown> & { length: number } =>
    Array.isArray(item) || ArrayBuffer.isView(item);
  const largestRank = 32;
  const shape: number[] = [];
  let elements = [input];
  while (isList(elements[0])) {
    const { length } = elements[0];
    if (shape.push(length) > largestRank) refuse(`the array is nested more than ${largestRank} deep`);
    elements = elements.flatMap((item) =>
      isList(item) && item.length === length
        ? [...item]
        : mismatch(`the rows of the array differ in length along axis ${shape.length - 1}`),
    );
  }
  return { shape, elements };
}

/** `target` is the dtype that the elements will end up in. */
function typedArrayOf(dtype: DType, elements: unknown[], target = dtype): TensorData {
  const array = new ARRAYS[dtype](elements.length);
  const [holds, wide] = [rangeOf(target), dtype.endsWith("int64")];
  for (const [index, element] of elements.entries()) {
    const value = typeof element === "boolean" ? Number(element) : element;
    if ((typeof value !== "number" && typeof value !== "bigint") || !holds(value))
      mismatch(`element ${index} is ${describe(element)}, which ${target} cannot hold`);
    array[index] = wide ? BigInt(value) : Number(value);
  }
  return array;
}
