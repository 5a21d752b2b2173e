// The real numbers that a quantised tensor stands for, from the operator that made it or one that uses it.
import type { Tensor, Value } from "relayscope";
import { isFloat } from "../../../common/basics.js";
import type { Item } from "../../panels.js";
import { type Axis, axisNamed, coordinateOn, layoutAxes, plainAxes } from "./axes.js";
import type { Flow } from "./flow.js";
import { resultLayout } from "./layout.js";
import { numbersOf } from "./numbers.js";

/** One value, or one for each place on an axis. */
export interface Spread {
  values: ArrayLike<number>;
  axis?: Axis;
}

export interface Quantisation {
  scale: Spread;
  zero: Spread;
  /** The node that says so. */
  source: string;
}

const PRODUCT = /^qnn\.(conv2d|conv2d_transpose|dense|contrib_dense_pack|batch_matmul)$/;
const BINARY = /^qnn\.(add|subtract|mul)$/;
const UNARY = /^qnn\.(requantize|avg_pool2d|softmax|abs|erf|exp|hardswish|leaky_relu|log|rsqrt|sigmoid|sqrt|tanh)$/;
/** These keep the scale and each element's place; the next keep only the scale. */
const IN_PLACE = /^(clip|cast|copy|nn\.bias_add)$/;
const MOVING = /^(reshape|squeeze|expand_dims|transpose|strided_slice|nn\.(batch_flatten|pad|max_pool\dd))$/;

export function spreadAt({ values, axis }: Spread, offset: number): number {
  return values[axis ? coordinateOn(axis, offset) : 0];
}

function spread(value: Value | undefined, axis: Axis | undefined): Spread | undefined {
  if (!value || Array.isArray(value)) return undefined;
  const values = numbersOf(value);
  if (values.length === 1) return { values };
  return values.length === axis?.extent ? { values, axis } : undefined;
}

/** ONNX's integer operators are read with a scale of 1 that only fills the place, and is applied elsewhere. */
const isPlaceholder = (scale: Spread | undefined) => scale?.values.length === 1 && scale.values[0] === 1;

function pair(node: Item, scale: Spread | undefined, zero: Spread | undefined): Quantisation | undefined {
  if (isPlaceholder(scale) && (PRODUCT.test(node.op) || node.op === "onnx.quantize")) return undefined;
  return scale && zero && { scale, zero, source: node.name };
}

function pairAt(node: Item, operands: Value[], first: number, shape: number[], axisKey = "axis") {
  const axis = plainAxes(shape).at(Number(node.attributes[axisKey] ?? -1));
  return pair(node, spread(operands[first], axis), spread(operands[first + 1], axis));
}

/** An operand that is broadcast against the data, and varies along at most one axis. */
function broadcast(value: Value, shape: number[]): Spread | undefined {
  if (Array.isArray(value)) return undefined;
  const varying = value.shape.findIndex((extent) => extent > 1);
  return spread(value, plainAxes(shape).at(varying - value.shape.length));
}

function channelsOf(layout: unknown, name: string, shape: number[], otherwise: number): Axis | undefined {
  if (typeof layout !== "string") return plainAxes(shape).at(otherwise);
  return axisNamed(layoutAxes(layout, shape) ?? [], name);
}

function ofResult(node: Item, operands: Value[], shape: number[]): Quantisation | undefined {
  if (node.op === "qnn.quantize") return pairAt(node, operands, 1, shape);
  if (node.op === "onnx.quantize") return pair(node, broadcast(operands[1], shape), broadcast(operands[2], shape));
  if (BINARY.test(node.op)) return pairAt(node, operands, 6, shape);
  if (!PRODUCT.test(node.op)) return pairAt(node, operands, 3, shape);
  const data = spread(operands[4], undefined);
  const weights = spread(operands[5], channelsOf(resultLayout(node), "C", shape, -1));
  if (!data || !weights) return undefined;
  const values = Float32Array.from(weights.values, (scale) => scale * data.values[0]);
  return pair(node, { ...weights, values }, { values: [0] });
}

function ofOperand(node: Item, operands: Value[], place: number, shape: number[]): Quantisation | undefined {
  if (place !== 0 && place !== 1) return undefined;
  if (BINARY.test(node.op)) return pairAt(node, operands, 2 + 2 * place, shape, place ? "rhs_axis" : "lhs_axis");
  if (!PRODUCT.test(node.op)) return place === 0 ? pairAt(node, operands, 1, shape) : undefined;
  const { data_layout, kernel_layout, weight_layout, transpose_b } = node.attributes;
  const axis = place
    ? channelsOf(kernel_layout ?? weight_layout, weight_layout ? "N" : "O", shape, transpose_b === false ? -1 : -2)
    : channelsOf(data_layout, "C", shape, -1);
  const scale = operands[4 + place];
  // Depthwise weights may keep their channels on I.
  const inner = place && typeof kernel_layout === "string" && axis?.extent === 1;
  const along = inner ? channelsOf(kernel_layout, "I", shape, 0) : axis;
  return pair(node, spread(scale, along), spread(operands[2 + place], along));
}

const isLayer = ({ op }: Item) => PRODUCT.test(op) || BINARY.test(op) || UNARY.test(op);
const makesQuantised = (node: Item) => isLayer(node) || /^(qnn|onnx)\.quantize$|^qnn\.concatenate$/.test(node.op);
const takesQuantised = (node: Item) => isLayer(node) || node.op === "qnn.dequantize";

function carries(kinds: RegExp[]) {
  return (from: Item, to: Item) =>
    kinds.some((kind) => kind.test(to.op)) &&
    to.inputs[0] === from.name &&
    [from, to].every(({ dtype }) => dtype !== null && !isFloat(dtype));
}

type ReadOperands = (name: string) => Promise<Value[]>;

async function statedAt(flow: Flow, item: Item, shape: number[], read: ReadOperands) {
  const made = makesQuantised(item) && item.readable && ofResult(item, await read(item.name), shape);
  if (made) return made;
  for (const user of flow.usersOf(item).filter((node) => takesQuantised(node) && node.readable)) {
    const operands = await read(user.name);
    const used = ofOperand(user, operands, flow.operandNames(user, operands).indexOf(item.name), shape);
    if (used) return used;
  }
  return undefined;
}

export async function findQuantisation(flow: Flow, start: Item, tensor: Tensor, read: ReadOperands) {
  if (isFloat(tensor.dtype) || tensor.dtype === "bool") return undefined;
  const inPlace = new Set(flow.around(start, carries([IN_PLACE])));
  for (const item of flow.around(start, carries([IN_PLACE, MOVING]))) {
    // With no shape, only one scale for the whole tensor is accepted.
    const found = await statedAt(flow, item, inPlace.has(item) ? tensor.shape : [], read);
    if (found) return found;
  }
  return undefined;
}

export function realAt(stored: ArrayLike<number>, { scale, zero }: Quantisation, offset: number): number {
  return Math.fround(Math.fround(stored[offset] - spreadAt(zero, offset)) * spreadAt(scale, offset));
}

export function realValues(tensor: Tensor, quantisation: Quantisation): Tensor {
  const stored = numbersOf(tensor);
  const data = new Float32Array(stored.length).map((_, offset) => realAt(stored, quantisation, offset));
  return { dtype: "float32", shape: tensor.shape, data };
}
