// Builds an ONNX model with random weights, so that the benchmarks need no files.
import { noise, toHalves } from "./random.js";

/** A tensor's name, and the extent of the axis that the next layer's weights must fit. */
export interface Flow {
  name: string;
  channels: number;
}

export type Attributes = Record<string, number | number[] | { float: number }>;
export type FloatType = "float32" | "float16";
type Field = Uint8Array[];

/** ONNX's numbers for them. */
export const DTYPES = { float32: 1, uint8: 2, int8: 3, int32: 6, int64: 7, float16: 10 };
type DType = keyof typeof DTYPES;

const MICROSOFT = "com.microsoft";

export const countOf = (shape: number[]) => shape.reduce((a, b) => a * b, 1);

function varint(value: number): Uint8Array {
  const bytes: number[] = [];
  let rest = BigInt.asUintN(64, BigInt(value));
  for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
  return Uint8Array.from([...bytes, Number(rest)]);
}

const sizeOf = (parts: Field) => parts.reduce((size, part) => size + part.length, 0);
const integer = (tag: number, value: number): Field => [varint(tag << 3), varint(value)];
const message = (tag: number, ...fields: Field[]): Field => [
  varint((tag << 3) | 2),
  varint(sizeOf(fields.flat())),
  ...fields.flat(),
];
const text = (tag: number, value: string): Field => message(tag, [new TextEncoder().encode(value)]);

function attribute([name, value]: [string, Attributes[string]]): Field {
  const typed = (type: number, ...values: Field[]) => message(5, text(1, name), ...values, integer(20, type));
  const [float, one, many] = [1, 2, 7];
  if (typeof value === "number") return typed(one, integer(3, value));
  if (Array.isArray(value)) return typed(many, ...value.map((item) => integer(8, item)));
  return typed(float, [varint((2 << 3) | 5), new Uint8Array(Float32Array.of(value.float).buffer)]);
}

export class Graph {
  /** The first result of each node, in order. */
  readonly tensors: string[] = [];
  /** Of all the constants so far. */
  constantBytes = 0;
  readonly #fields: Field[] = [];

  /** `float` is the dtype of the weights and activations. */
  constructor(readonly float: FloatType) {}

  /** One that nothing in the graph has had. */
  get seed(): number {
    return this.#fields.length;
  }

  /** An extent may be a name. */
  declareInput(name: string, dtype: DType, shape: (number | string)[]): string {
    const extents = shape.map((extent) =>
      message(1, typeof extent === "number" ? integer(1, extent) : text(2, extent)),
    );
    const type = message(2, message(1, integer(1, DTYPES[dtype]), message(2, ...extents)));
    this.#fields.push(message(11, text(1, name), type));
    return name;
  }

  constant(dtype: DType, shape: number[], data: ArrayBufferView): string {
    const name = `w${this.#fields.length}`;
    const dims = shape.map((extent) => integer(1, extent));
    const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    this.#fields.push(message(5, ...dims, integer(2, DTYPES[dtype]), text(8, name), message(9, [bytes])));
    this.constantBytes += bytes.length;
    return name;
  }

  floats(shape: number[], values: Float32Array): string {
    return this.constant(this.float, shape, this.float === "float16" ? toHalves(values) : values);
  }

  scalar(value: number): string {
    return this.floats([], Float32Array.of(value));
  }

  integers(values: number[]): string {
    return this.constant("int64", [values.length], BigInt64Array.from(values, BigInt));
  }

  weights(shape: number[], spread: number, centre = 0): string {
    return this.floats(shape, noise(countOf(shape), this.seed, spread, centre));
  }

  /** `results` says which of the operator's outputs are wanted. An operator such as `com.microsoft.Gelu` has a domain. */
  nodeWith(results: boolean[], op: string, inputs: string[], attributes: Attributes = {}): string[] {
    const first = `t${this.tensors.length}`;
    const names = results.map((isWanted, i) => (!isWanted ? "" : i === 0 ? first : `${first}_${i}`));
    this.tensors.push(first);
    const kind = op.startsWith(MICROSOFT)
      ? [text(4, op.slice(MICROSOFT.length + 1)), text(7, MICROSOFT)]
      : [text(4, op)];
    const ports = [...inputs.map((name) => text(1, name)), ...names.map((name) => text(2, name))];
    this.#fields.push(message(1, ...ports, ...kind, ...Object.entries(attributes).map(attribute)));
    return names.filter(Boolean);
  }

  node(op: string, inputs: string[], attributes: Attributes = {}): string {
    return this.nodeWith([true], op, inputs, attributes)[0];
  }

  cast(name: string, dtype: DType): string {
    return this.node("Cast", [name], { to: DTYPES[dtype] });
  }

  /** A node that keeps the channels of its first operand. */
  apply(op: string, x: Flow, others: string[] = [], attributes: Attributes = {}): Flow {
    return { name: this.node(op, [x.name, ...others], attributes), channels: x.channels };
  }

  encode(outputs: string[]): Uint8Array {
    const results = outputs.map((name) => message(12, text(1, name)));
    const opsets = [...message(8, integer(2, 17)), ...message(8, text(1, MICROSOFT), integer(2, 1))];
    const parts = [...integer(1, 8), ...opsets, ...message(7, text(2, "bench"), ...this.#fields, ...results)];
    const bytes = new Uint8Array(sizeOf(parts));
    let written = 0;
    for (const part of parts) {
      bytes.set(part, written);
      written += part.length;
    }
    return bytes;
  }
}
