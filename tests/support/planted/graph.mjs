// An ONNX graph as plain data that is easy to edit, and its bytes.
//
// A graph is { inputs, outputs, nodes, weights }. A node is { op, name, inputs, outputs, attributes, layers }, where
// `layers` names the layers of the float network that answer for it. A weight is { dtype, shape, values, role }, with
// its values as plain numbers.
import { onnxModel, onnxNode } from "../protobuf.mjs";

export const sizeOf = (shape) => shape.reduce((size, extent) => size * extent, 1);
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
export const largestOf = (values) => values.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
/** It always includes zero. */
export const rangeOf = (values) =>
  values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [0, 0]);
export const readersOf = (graph, tensor) => graph.nodes.filter(({ inputs }) => inputs.includes(tensor));

export const LARGEST_HALF = 65504;

/** As onnxruntime's converter does, this keeps what is not zero within float16's range. */
function halfBits(value) {
  if (value === 0) return 0;
  const size = clamp(Math.abs(value), 2 ** -24, LARGEST_HALF);
  const exponent = Math.max(Math.floor(Math.log2(size)), -14);
  return (value < 0 ? 0x8000 : 0) | (((exponent + 14) << 10) + Math.round(size * 2 ** (10 - exponent)));
}

const ENCODERS = {
  float32: (values) => Float32Array.from(values),
  float16: (values) => Uint16Array.from(values, halfBits),
  int8: (values) => Int8Array.from(values),
  uint8: (values) => Uint8Array.from(values),
  int32: (values) => Int32Array.from(values),
  int64: (values) => BigInt64Array.from(values, BigInt),
};

export const tensorOf = ({ dtype, shape, values }) => ({ dtype, shape, data: ENCODERS[dtype](values) });

export function bytesOf({ inputs, outputs, nodes, weights }) {
  const read = new Set(nodes.flatMap((node) => node.inputs));
  const used = Object.entries(weights).filter(([name]) => read.has(name));
  return onnxModel({
    inputs,
    outputs,
    nodes: nodes.map((node) => onnxNode(node.op, node.inputs, node.outputs, { name: node.name, ...node.attributes })),
    weights: Object.fromEntries(used.map(([name, weight]) => [name, tensorOf(weight)])),
  });
}

/** A copy whose nodes and table of weights can be changed. */
export function copyOf(graph) {
  const nodes = graph.nodes.map((node) => ({ ...node, inputs: [...node.inputs], outputs: [...node.outputs] }));
  return { ...graph, nodes, weights: { ...graph.weights } };
}
