// What onnxruntime's float16 converter, quantize_static and quantize_dynamic make of a float network, with their names.
//
// Each form is a graph with `carriers`, which says which of its tensors holds a tensor of the float network when that is
// not the one of the same name. A node's `shows` is the float tensor that its fault would spoil, if not its layer's result.
import { ELEMENT_TYPES } from "../protobuf.mjs";
import { clamp, copyOf, rangeOf, readersOf, sizeOf } from "./graph.mjs";

export const INTEGER_RANGES = { uint8: [0, 255], int8: [-128, 127] };

const step = (op, name, inputs, outputs, layers, attributes = {}) => ({
  op,
  name,
  inputs,
  outputs,
  layers,
  attributes,
});

export function toFloat16(network, { keepTypes }) {
  const graph = { ...copyOf(network), carriers: {} };
  const halved = (type) => (type.dtype === "float32" ? { ...type, dtype: "float16" } : type);
  for (const [name, weight] of Object.entries(graph.weights)) graph.weights[name] = halved(weight);
  for (const node of graph.nodes) if (node.op === "Cast") node.attributes = { to: ELEMENT_TYPES.float16 };
  if (!keepTypes) {
    graph.inputs = Object.fromEntries(Object.entries(graph.inputs).map(([name, type]) => [name, halved(type)]));
    return graph;
  }
  const last = graph.nodes.at(-1);
  last.outputs = ["graph_output_cast_0"];
  const cast = (name, from, to, dtype, layers) =>
    step("Cast", name, [from], [to], layers, { to: ELEMENT_TYPES[dtype] });
  graph.nodes.push(cast("graph_output_cast0", "graph_output_cast_0", "output", "float32", last.layers));
  const [first] = readersOf(graph, "input");
  if (first) {
    first.inputs[0] = "graph_input_cast_0";
    graph.nodes.unshift(cast("graph_input_cast0", "input", "graph_input_cast_0", "float16", first.layers));
  }
  return graph;
}

function scaleAndZero([low, high], dtype, isSymmetric) {
  if (isSymmetric) return { scale: Math.fround(Math.max(-low, high) / 127) || 1, zero: 0 };
  const scale = Math.fround((high - low) / 255) || 1;
  return { scale, zero: Math.round(INTEGER_RANGES[dtype][0] - low / scale) };
}

/** Adds `NAME_scale` and `NAME_zero_point`, and gives those names. */
function addParameters(graph, name, dtype, parameters, isPerChannel = false) {
  const shape = isPerChannel ? [parameters.length] : [];
  const scales = parameters.map(({ scale }) => scale);
  const zeros = parameters.map(({ zero }) => zero);
  graph.weights[`${name}_scale`] = { dtype: "float32", shape, values: scales, role: "scale" };
  graph.weights[`${name}_zero_point`] = { dtype, shape, values: zeros, role: "zero point" };
  return [`${name}_scale`, `${name}_zero_point`];
}

/** Adds the integers of a weight with their scale and zero point, and gives the three names. int8 is symmetric. */
function quantizeWeight(graph, name, dtype, perChannel) {
  const weight = graph.weights[name];
  const { shape, values, axis } = weight;
  const channelOf = (index) => (perChannel ? Math.floor(index / sizeOf(shape.slice(axis + 1))) % shape[axis] : 0);
  const parameters = Array.from({ length: perChannel ? shape[axis] : 1 }, (_, channel) =>
    scaleAndZero(rangeOf(values.filter((_, index) => channelOf(index) === channel)), dtype, dtype === "int8"),
  );
  const integers = values.map((value, index) => {
    const { scale, zero } = parameters[channelOf(index)];
    return clamp(Math.round(value / scale) + zero, ...INTEGER_RANGES[dtype]);
  });
  graph.weights[`${name}_quantized`] = { ...weight, dtype, values: integers };
  return [`${name}_quantized`, ...addParameters(graph, name, dtype, parameters, perChannel)];
}

/** Where zero is the least value that the integers can hold, they do the work of a Relu or a Clip, which is dropped. */
function foldActivations(graph) {
  for (const node of graph.nodes.filter(({ op }) => op === "Relu" || op === "Clip")) {
    const before = graph.nodes.find(({ outputs }) => outputs[0] === node.inputs[0]);
    graph.carriers[node.inputs[0]] = `${node.outputs[0]}_DequantizeLinear_Output`;
    Object.assign(before, { outputs: node.outputs, layers: [...before.layers, node.name] });
    graph.nodes.splice(graph.nodes.indexOf(node), 1);
  }
}

/** Puts a DequantizeLinear before the weight and the bias of a node. */
function dequantizeWeights(graph, node, inputScale, { perChannel }) {
  const [, weight, bias] = node.inputs;
  if (!graph.weights[weight]) return [];
  const dequantize = (name, inputs, output, axis) =>
    step("DequantizeLinear", `${name}_DequantizeLinear`, inputs, [output], node.layers, perChannel ? { axis } : {});
  const stored = quantizeWeight(graph, weight, "int8", perChannel);
  node.inputs[1] = `${weight}_DequantizeLinear_Output`;
  const steps = [dequantize(weight, stored, node.inputs[1], graph.weights[weight].axis)];
  if (!bias) return steps;

  const scales = graph.weights[stored[1]].values.map((scale) => Math.fround(scale * inputScale));
  const values = graph.weights[bias].values.map((value, index) => Math.round(value / scales[index % scales.length]));
  const name = `${bias}_quantized`;
  graph.weights[name] = { ...graph.weights[bias], dtype: "int32", values };
  delete graph.weights[bias];
  const parameters = scales.map((scale) => ({ scale, zero: 0 }));
  return [...steps, dequantize(bias, [name, ...addParameters(graph, name, "int32", parameters, perChannel)], bias, 0)];
}

/** `ranges` has the least and the greatest value that calibration saw in each tensor. */
export function toQdq(network, options, ranges) {
  const { activations, symmetric } = options;
  const graph = { ...copyOf(network), carriers: {} };
  if (!symmetric) foldActivations(graph);
  const isQuantized = ({ op }) => network.quantizedOps?.includes(op) ?? true;
  const original = copyOf(graph);
  const nodes = [];
  const parametersOf = new Map();

  function addPair(tensor, producer) {
    const readers = readersOf(original, tensor);
    if (![producer, ...readers].some((node) => node && isQuantized(node))) return;
    const range = producer?.op === "Softmax" ? [0, 1] : ranges[tensor];
    const parameters = ["MaxPool", "AveragePool"].includes(producer?.op)
      ? parametersOf.get(producer.inputs[0])
      : addParameters(graph, tensor, activations, [scaleAndZero(range, activations, symmetric)]);
    const isOutput = graph.outputs.includes(tensor);
    const before = isOutput ? `${tensor}_QuantizeLinear_Input` : tensor;
    const integers = `${tensor}_QuantizeLinear_Output`;
    const after = isOutput ? tensor : `${tensor}_DequantizeLinear_Output`;
    if (isOutput) producer.outputs = [before];
    // The float network has no layer for the pair, which lies between these.
    const layers = [...(producer?.layers ?? []), ...readers.flatMap((reader) => reader.layers)];
    nodes.push(
      step("QuantizeLinear", `${tensor}_QuantizeLinear`, [before, ...parameters], [integers], layers),
      step("DequantizeLinear", `${tensor}_DequantizeLinear`, [integers, ...parameters], [after], layers),
    );
    for (const node of nodes.slice(-2)) node.shows = tensor;
    parametersOf.set(after, parameters);
    graph.carriers[tensor] = after;
  }

  if (graph.inputs.input) addPair("input");
  for (const node of graph.nodes) {
    node.inputs = node.inputs.map((name) => graph.carriers[name] ?? name);
    if (isQuantized(node) && ["Conv", "Gemm", "MatMul"].includes(node.op)) {
      const [inputScale] = graph.weights[parametersOf.get(node.inputs[0])[0]].values;
      nodes.push(...dequantizeWeights(graph, node, inputScale, options));
    }
    nodes.push(node);
    addPair(node.outputs[0], node);
  }
  return { ...graph, nodes };
}

/** The steps from a product of integers to the floats in `result`. */
function integerProduct(node, op, name, result, [x, xScale, xZero], [weight, scale, zero], attributes) {
  const stem = op === "ConvInteger" ? node.outputs[0] : result;
  const sums = `${stem}_output_quantized`;
  const scales = `${name}_quant_scales_mul`;
  return [
    step("Mul", scales, [xScale, scale], [`${scales}:0`], node.layers),
    step(op, `${name}_quant`, [x, weight, xZero, zero], [sums], node.layers, attributes),
    step("Cast", `${sums}_cast`, [sums], [`${sums}_cast_output`], node.layers, { to: ELEMENT_TYPES.float32 }),
    step("Mul", `${name}_quant_output_scale_mul`, [`${sums}_cast_output`, `${scales}:0`], [result], node.layers),
  ];
}

/** For each operator with a weight, the nodes that replace it. `x` names its quantised input, scale and zero point. */
const DYNAMIC_FORMS = {
  MatMul(graph, node, x, { weights, perChannel }) {
    const stored = quantizeWeight(graph, node.inputs[1], weights, perChannel);
    return integerProduct(node, "MatMulInteger", node.name, node.outputs[0], x, stored);
  },
  Gemm(graph, node, x, { weights, perChannel }) {
    const [, name, bias] = node.inputs;
    const { shape, values } = graph.weights[name];
    const [to, from] = shape;
    const transposed = values.map((_, index) => values[(index % to) * from + Math.floor(index / to)]);
    graph.weights[name] = { ...graph.weights[name], shape: [from, to], values: transposed, axis: 1 };
    const stored = quantizeWeight(graph, name, weights, perChannel);
    const product = `${node.outputs[0]}_MatMul`;
    return [
      ...integerProduct(node, "MatMulInteger", `${node.name}_MatMul`, product, x, stored),
      step("Add", `${node.name}_Add`, [product, bias], node.outputs, node.layers),
    ];
  },
  Conv(graph, node, x) {
    const [output] = node.outputs;
    const stored = quantizeWeight(graph, node.inputs[1], "uint8", false);
    const [product, bias, shape] = ["quant_scaled_output", "_bias_reshape_output", "_bias_reshape_shape"].map(
      (ending) => output + ending,
    );
    graph.weights[shape] = { dtype: "int64", shape: [4], values: [1, -1, 1, 1], role: "constant" };
    return [
      ...integerProduct(node, "ConvInteger", node.name, product, x, stored, node.attributes),
      step("Reshape", bias, [node.inputs[2], shape], [bias], node.layers),
      step("Add", `${output}_bias_add`, [product, bias], [output], node.layers),
    ];
  },
};

function quantizedGather(graph, { name, inputs, outputs, layers }) {
  const [table, ...parameters] = quantizeWeight(graph, inputs[0], "uint8", false);
  const rows = `${outputs[0]}_quantized`;
  return [
    step("Gather", name, [table, inputs[1]], [rows], layers),
    step("DequantizeLinear", `${outputs[0]}_DequantizeLinear`, [rows, ...parameters], outputs, layers),
  ];
}

export function toDynamic(network, options) {
  const graph = { ...copyOf(network), carriers: {} };
  const quantized = new Set();
  graph.nodes = graph.nodes.flatMap((node) => {
    if (node.op === "Gather") return quantizedGather(graph, node);
    const [input, weight] = node.inputs;
    if (!DYNAMIC_FORMS[node.op] || !graph.weights[weight]) return [node];
    const x = ["quantized", "scale", "zero_point"].map((ending) => `${input}_${ending}`);
    const steps = DYNAMIC_FORMS[node.op](graph, node, x, options);
    if (quantized.has(input)) return steps;
    quantized.add(input);
    return [step("DynamicQuantizeLinear", `${input}_QuantizeLinear`, [input], x, node.layers), ...steps];
  });
  return graph;
}
