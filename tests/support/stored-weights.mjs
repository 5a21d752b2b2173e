// Random weights in each form that models store them, with the floats that they stand for worked out here.
import { decodeHalf } from "relayscope";
import { floats } from "./programs.mjs";
import { onnxModel, onnxNode } from "./protobuf.mjs";

const ARRAYS = { int8: Int8Array, uint8: Uint8Array, float16: Uint16Array, bfloat16: Uint16Array };
const sizeOf = (shape) => shape.reduce((size, extent) => size * extent, 1);
const listOf = (length, make) => Array.from({ length }, (_, i) => make(i));

export const tensorOf = (dtype, shape, make) => ({
  dtype,
  shape,
  data: (ARRAYS[dtype] ?? Float32Array).from(listOf(sizeOf(shape), make)),
});
export const randomFloats = (shape, { between }) => tensorOf("float32", shape, () => between(-9999, 9999) / 4999);
export const randomBytes = (dtype, shape, { between }) => tensorOf(dtype, shape, () => between(0, 255));

/** Small, so that float16 has subnormals among them. */
export function randomHalves(dtype, shape, { between }) {
  const [least, most] = dtype === "float16" ? [0, 0x4000] : [0x3800, 0x4000];
  return tensorOf(dtype, shape, () => between(least, most) + 0x8000 * between(0, 1));
}

export const bitsOf = ({ data }) => Array.from(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));

/** Each gives the nodes that make `w` of that shape, their weights, and the element at a row and a column. */
export const FORMS = {
  float32(shape, choose) {
    const w = randomFloats(shape, choose);
    return { nodes: [], weights: { w }, at: (row, column) => w.data[row * shape[1] + column] };
  },
  halves(shape, choose) {
    const stored = randomHalves(choose.pick("float16", "bfloat16"), shape, choose);
    const values = decodeHalf(stored);
    const nodes = [onnxNode("Cast", ["stored"], ["w"], { to: 1 })];
    return { nodes, weights: { stored }, at: (row, column) => values[row * shape[1] + column] };
  },
  bytes(shape, choose) {
    const dtype = choose.pick("int8", "uint8");
    const axis = choose.pick(0, 1, undefined);
    const along = axis === undefined ? [] : [shape[axis]];
    const [stored, zero] = [shape, along].map((extents) => randomBytes(dtype, extents, choose));
    const scale = randomFloats(along, choose);
    const at = (row, column) => {
      const channel = [row, column][axis] ?? 0;
      return (stored.data[row * shape[1] + column] - zero.data[channel]) * scale.data[channel];
    };
    const nodes = [onnxNode("DequantizeLinear", ["stored", "scale", "zero"], ["w"], { axis: axis ?? 1 })];
    return { nodes, weights: { stored, scale, zero }, at };
  },
};

/** A model that multiplies `x` by weights of that form, and those weights as floats of (depth, columns). */
export function productWith(form, depth, columns, choose) {
  const transposed = choose.pick(true, false);
  const { nodes, weights, at } = FORMS[form](transposed ? [columns, depth] : [depth, columns], choose);
  const product = onnxNode("Gemm", ["x", "w"], ["y"], { transB: Number(transposed) });
  const element = (k, column) => (transposed ? at(column, k) : at(k, column));
  return {
    model: onnxModel({ nodes: [...nodes, product], inputs: { x: ["rows", depth] }, outputs: ["y"], weights }),
    expected: tensorOf("float32", [depth, columns], (i) => element(Math.floor(i / columns), i % columns)),
  };
}

/** The same for MatMulNBits, as the operator's description has it. */
export function blockProduct(depth, columns, choose, { bits, block, zeros, dtype = "float32" }) {
  const blocks = Math.ceil(depth / block);
  const rowBytes = (count) => Math.ceil((count * bits) / 8);
  const levelAt = ({ data }, count, column, i) =>
    (data[column * rowBytes(count) + ((i * bits) >> 3)] >> ((i * bits) & 7)) & ((1 << bits) - 1);
  const reals = () =>
    dtype === "float32" ? randomFloats([columns, blocks], choose) : randomHalves(dtype, [columns, blocks], choose);
  const weights = { levels: randomBytes("uint8", [columns, blocks, rowBytes(block)], choose), scales: reals() };
  if (zeros === "packed") weights.zeros = randomBytes("uint8", [columns, rowBytes(blocks)], choose);
  if (zeros === "real") weights.zeros = reals();
  const attributes = { domain: "com.microsoft", K: depth, N: columns, bits, block_size: block };
  const nodes = [onnxNode("MatMulNBits", ["x", ...Object.keys(weights)], ["y"], attributes)];
  const valuesOf = (tensor) => (tensor?.dtype === "float16" ? decodeHalf(tensor) : tensor?.data);
  const [scales, points] = [weights.scales, weights.zeros].map(valuesOf);
  const element = (k, column) => {
    const index = Math.floor(k / block);
    const packed = zeros === "packed" && levelAt(weights.zeros, blocks, column, index);
    const zero = { packed, real: points?.[column * blocks + index] }[zeros] ?? 2 ** (bits - 1);
    return Math.fround(levelAt(weights.levels, blocks * block, column, k) - zero) * scales[column * blocks + index];
  };
  return {
    model: onnxModel({ nodes, inputs: { x: { dtype, shape: ["rows", depth] } }, outputs: ["y"], weights }),
    get expected() {
      return tensorOf("float32", [depth, columns], (i) => element(Math.floor(i / columns), i % columns));
    },
  };
}

/** In double precision. */
export function productOf(left, right) {
  const [depth, columns] = right.shape;
  const sum = (i) => {
    let total = 0;
    for (let k = 0; k < depth; k++)
      total += left.data[Math.floor(i / columns) * depth + k] * right.data[k * columns + (i % columns)];
    return total;
  };
  return floats([left.shape[0], columns], listOf(left.shape[0] * columns, sum));
}
