// Cuts a tensor that stacks many inputs along its first axis into those of single runs.
import type { Tensor, TypeInfo } from "relayscope";
import { sizeOf } from "./basics.js";

/** `count` inputs of that shape lie one after another, and `left` entries that fill no batch follow them. */
export interface Cut {
  count: number;
  shape: number[];
  left: number;
}

/** An open first axis may also be a length, whose entries cannot be run apart. */
function isOpenBatch(wanted: NonNullable<TypeInfo["shape"]>): boolean {
  return typeof wanted[0] !== "number" && (/batch/i.test(wanted[0] ?? "") || wanted.length >= 4);
}

/** What is no stack for that input is one sample, whether it fits or not. */
export function cutFor(shape: number[], { shape: wanted }: TypeInfo): Cut {
  const whole = { count: 1, shape, left: 0 };
  if (!wanted || shape.length === 0) return whole;
  const [length, ...rest] = shape;
  const fits = (extents: number[]) => extents.every((size, i) => typeof wanted[i] !== "number" || wanted[i] === size);
  if (rest.length === wanted.length && fits(rest)) return { count: length, shape: rest, left: 0 };
  const [first] = wanted;
  const batch = typeof first === "number" ? first : Number(isOpenBatch(wanted));
  if (shape.length !== wanted.length || batch < 1 || length < batch || !fits([batch, ...rest])) return whole;
  return { count: Math.floor(length / batch), shape: [batch, ...rest], left: length % batch };
}

export function takeSample({ dtype, data }: Tensor, { count, shape }: Cut, index: number): Tensor {
  const size = sizeOf(shape);
  // A tensor that is no stack goes with every sample.
  const start = count === 1 ? 0 : index * size;
  return { dtype, shape, data: data.slice(start, start + size) } as Tensor;
}

/** A `.npy` file in row-major order, of which one sample can be read without the rest. */
export interface NpyStack {
  shape: number[];
  /** Of the whole file. */
  byteLength: number;
  /** The bytes of a file that holds just that sample. */
  sample(cut: Cut, index: number): Promise<Uint8Array>;
}

type ReadRange = (start: number, end: number) => Promise<Uint8Array>;

/** Enough for the header of a file, or of a member of an archive. */
export const HEAD_BYTES = 1024;

/** `head` is the start of the file. */
export function npyStackOf(head: Uint8Array, readRange: ReadRange): NpyStack | undefined {
  const text = String.fromCharCode(...head);
  const form = /^\x93NUMPY....\{'descr': '[<>|][biuf](\d)', 'fortran_order': False, 'shape': (\([\d, ]*\))/s;
  const [found, width, extents] = form.exec(text) ?? [];
  const start = 10 + head[8] + 256 * head[9];
  if (!found || start > head.length) return undefined;
  const whole = (extents.match(/\d+/g) ?? []).map(Number);
  return {
    shape: whole,
    byteLength: start + sizeOf(whole) * Number(width),
    async sample({ shape }, index) {
      const length = sizeOf(shape) * Number(width);
      const header = text
        .slice(0, start)
        .replace(extents, `(${shape.map((size) => `${size},`).join("")})`.padEnd(extents.length));
      const data = await readRange(start + index * length, start + (index + 1) * length);
      const bytes = new Uint8Array(start + data.length);
      bytes.set(Array.from(header, (character) => character.charCodeAt(0)));
      bytes.set(data, start);
      return bytes;
    },
  };
}

/** The members of an `.npz` file by their keys, if all are such files and none is compressed, as from `numpy.savez`. */
export async function npzStacksOf(readRange: ReadRange): Promise<Map<string, NpyStack> | undefined> {
  const stacks = new Map<string, NpyStack>();
  for (let at = 0; ; ) {
    const head = await readRange(at, at + HEAD_BYTES);
    const signature = String.fromCharCode(...head.subarray(0, 4));
    if (signature === "PK\x01\x02") return stacks;
    const short = (place: number) => head[place] + 256 * head[place + 1];
    if (signature !== "PK\x03\x04" || short(8) !== 0) return undefined;
    const key = new TextDecoder().decode(head.subarray(30, 30 + short(26))).replace(/\.npy$/, "");
    const base = at + 30 + short(26) + short(28);
    const stack = npyStackOf(head.subarray(base - at), (start, end) => readRange(base + start, base + end));
    if (!stack || stacks.has(key)) return undefined;
    stacks.set(key, stack);
    at = base + stack.byteLength;
  }
}
