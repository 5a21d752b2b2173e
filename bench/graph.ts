// Builds an ONNX model with random weights, so that the benchmarks need no files.

/** A tensor's name, and the extent of the axis that the next layer's weights must fit. */
export interface Flow {
  name: string;
  channels: number;
}

type Attributes = Record<string, number | number[]>;
type Field = Uint8Array[];

const FLOAT = 1;
const INT64 = 7;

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

function attribute([name, value]: [string, number | number[]]): Field {
  const [one, many] = [2, 7];
  const values = Array.isArray(value) ? value.map((item) => integer(8, item)) : [integer(3, value)];
  return message(5, text(1, name), ...values, integer(20, Array.isArray(value) ? many : one));
}

/** Numbers from -1 to 1 that are the same in every process. */
export function noise(count: number, seed: number): Float32Array {
  const values = new Float32Array(count);
  for (let i = 0, state = Math.imul(seed + 1, 0x9e3779b9) | 1; i < count; i++) {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    values[i] = state / 2 ** 31;
  }
  return values;
}

export class Graph {
  /** The results of the nodes, in order. */
  readonly tensors: string[] = [];
  readonly #fields: Field[] = [];

  constructor(readonly inputShape: number[]) {}

  constant(shape: number[], data: Float32Array | BigInt64Array): string {
    const name = `w${this.#fields.length}`;
    const dims = shape.map((extent) => integer(1, extent));
    const dtype = integer(2, data instanceof Float32Array ? FLOAT : INT64);
    this.#fields.push(message(5, ...dims, dtype, text(8, name), message(9, [new Uint8Array(data.buffer)])));
    return name;
  }

  scalar(value: number): string {
    return this.constant([], Float32Array.of(value));
  }

  integers(values: number[]): string {
    return this.constant([values.length], BigInt64Array.from(values, BigInt));
  }

  weights(shape: number[], spread: number, centre = 0): string {
    const values = noise(
      shape.reduce((a, b) => a * b),
      this.#fields.length,
    );
    for (let i = 0; i < values.length; i++) values[i] = centre + spread * values[i];
    return this.constant(shape, values);
  }

  node(op: string, inputs: string[], attributes: Attributes = {}): string {
    const name = `t${this.tensors.length}`;
    this.tensors.push(name);
    const operands = inputs.map((input) => text(1, input));
    this.#fields.push(
      message(1, ...operands, text(2, name), text(4, op), ...Object.entries(attributes).map(attribute)),
    );
    return name;
  }

  /** A node that keeps the channels of its first operand. */
  apply(op: string, x: Flow, others: string[] = [], attributes: Attributes = {}): Flow {
    return { name: this.node(op, [x.name, ...others], attributes), channels: x.channels };
  }

  encode(outputs: string[]): Uint8Array {
    const shape = message(2, ...this.inputShape.map((extent) => message(1, integer(1, extent))));
    const input = message(11, text(1, "input"), message(2, message(1, integer(1, FLOAT), shape)));
    const graph = message(
      7,
      text(2, "bench"),
      input,
      ...this.#fields,
      ...outputs.map((name) => message(12, text(1, name))),
    );
    const parts = [...integer(1, 8), ...message(8, integer(2, 17)), ...graph];
    const bytes = new Uint8Array(sizeOf(parts));
    let written = 0;
    for (const part of parts) {
      bytes.set(part, written);
      written += part.length;
    }
    return bytes;
  }
}
