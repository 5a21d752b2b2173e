// The faults that can be planted in a form of a network.
//
// Each kind lists its candidates. A candidate changes the graph that the list was made from, and gives `{ node, what }`,
// where `node` is the first node whose result is wrong. `sharers` has all the nodes with that fault, if there are more.
// `layers` has the float network's layers that answer for it, if those are not just the node's.
import { ELEMENT_TYPES } from "../protobuf.mjs";
import { INTEGER_RANGES } from "./forms.mjs";
import { clamp, largestOf, readersOf, sizeOf } from "./graph.mjs";

/** How the tensors begin that exist only to make a fault, and that the faulty side does not save. */
export const HIDDEN = "hidden_";

/** `{ node, name, weight }` for each reading of a weight with one of those roles. */
function readings(graph, ...roles) {
  return graph.nodes.flatMap((node) =>
    node.inputs
      .map((name) => ({ node, name, weight: graph.weights[name] }))
      .filter(({ weight }) => roles.includes(weight?.role)),
  );
}

/** Changes a weight for this node alone. */
function change(graph, { node, name, weight }, what, valueAt) {
  const own = readersOf(graph, name).length > 1 ? `${name}_1` : name;
  const range = INTEGER_RANGES[weight.dtype] ?? [-Infinity, Infinity];
  graph.weights[own] = { ...weight, values: weight.values.map((...at) => clamp(valueAt(...at), ...range)) };
  node.inputs = node.inputs.map((input) => (input === name ? own : input));
  return { node, what: `${name} ${what}` };
}

/** Passes a node's result through further steps, each `[op, attributes, ...operands]`, before anything sees it. */
function spoilResult(graph, node, what, steps) {
  const [result] = node.outputs;
  const tensorAt = (index) => (index === steps.length ? result : HIDDEN + index);
  node.outputs = [tensorAt(0)];
  const added = steps.map(([op, attributes, ...operands], index) => ({
    op,
    name: `hidden_step_${index}`,
    inputs: [tensorAt(index), ...operands],
    outputs: [tensorAt(index + 1)],
    attributes,
  }));
  graph.nodes.splice(graph.nodes.indexOf(node) + 1, 0, ...added);
  return { node, what };
}

const isQuantizing = ({ node }) => node.op === "QuantizeLinear";

function wrongWeights(graph, { pick, between }) {
  const oneElement = (reading) => () => {
    const { dtype, values } = reading.weight;
    const at = between(0, values.length - 1);
    const shift = Math.fround(pick(-1, 1) * pick(0.25, 1, 4) * largestOf(values));
    const wrong = dtype in INTEGER_RANGES ? values[at] ^ (dtype === "int8" ? -128 : 128) : values[at] + shift;
    return change(graph, reading, `has ${wrong} for ${values[at]} at ${at}`, (value, i) => (i === at ? wrong : value));
  };
  const oneRow = (reading) => () => {
    const { shape, values } = reading.weight;
    const length = values.length / shape[0];
    const row = between(1, shape[0] - 1);
    const valueAt = (value, index) => (Math.floor(index / length) === row ? values[index - length] : value);
    return change(graph, reading, `repeats row ${row - 1} in row ${row}`, valueAt);
  };
  const lost = (reading) => () => change(graph, reading, "is all zeros", () => 0);
  return [
    ...readings(graph, "weight", "gain", "bias").map(oneElement),
    ...readings(graph, "weight").map(oneRow),
    ...readings(graph, "bias").map(lost),
  ];
}

/** In a float network, a weight stands for a scale that was folded into it. */
function wrongScales(graph, { pick }) {
  const isFloat = ({ weight }) => weight.dtype.startsWith("float");
  const scales = readings(graph, "scale", "weight", "gain").filter(isFloat);
  return scales.map((reading) => () => {
    const factor = pick(0.5, 0.8, 1.02, 1.05, 1.1, 1.25, 2);
    return change(graph, reading, `is multiplied by ${factor} in ${reading.node.name}`, (value) => value * factor);
  });
}

function wrongZeroPoints(graph, { pick }) {
  const stored = readings(graph, "zero point").filter(({ weight }) => weight.dtype !== "int32");
  const shifted = (reading) => () => {
    const shift = pick(-1, 1) * pick(2, 4, 8, 32, 128);
    return change(graph, reading, `is off by ${shift} in ${reading.node.name}`, (value) => value + shift);
  };
  const ignored = (node) => () => {
    node.inputs[2] = "";
    return { node, what: `${node.name} ignores its input's zero point` };
  };
  return [...stored.map(shifted), ...graph.nodes.filter(({ op }) => op.endsWith("Integer")).map(ignored)];
}

function wrongLayouts(graph, { pick }, tensors) {
  // The axes from `split` on come first, as when HWOI is read as OIHW.
  const misread = (reading) => () => {
    const { shape, values } = reading.weight;
    const split = shape.length === 4 && shape[2] > 1 ? pick(1, 2) : 1;
    const rows = sizeOf(shape.slice(0, split));
    const valueAt = (_, index) => values[(index % rows) * (values.length / rows) + Math.floor(index / rows)];
    return change(graph, reading, `is stored with its axes from ${split} on first`, valueAt);
  };
  const channelsLast = (node) => () => {
    const values = tensors[node.outputs[0]].shape;
    graph.weights.hidden_shape = { dtype: "int64", shape: [4], values };
    const steps = [
      ["Transpose", { perm: [0, 2, 3, 1] }],
      ["Reshape", {}, "hidden_shape"],
    ];
    // In a second model the layer itself is right, and the added steps lie between it and its readers.
    const layers = [...node.layers, ...readersOf(graph, node.outputs[0]).flatMap((reader) => reader.layers)];
    return { ...spoilResult(graph, node, `${node.name} writes its second axis last`, steps), layers };
  };
  const writers = graph.nodes.filter(({ op }) => ["Conv", "ConvInteger", "MaxPool", "Transpose"].includes(op));
  return [...readings(graph, "weight").map(misread), ...writers.map(channelsLast)];
}

/** Those of integers. An overflow of float16 is made in the float network, before it is converted. */
function overflows(graph, { pick }) {
  const saturated =
    ({ node, name, weight }) =>
    () => {
      const factor = pick(2, 3, 4, 8);
      graph.weights[name] = { ...weight, values: [weight.values[0] / factor] };
      return { node, sharers: readersOf(graph, name), what: `${name} covers 1/${factor} of the calibrated range` };
    };
  const wrapped = (node) => () => {
    const casts = ["int16", "int32"].map((dtype) => ["Cast", { to: ELEMENT_TYPES[dtype] }]);
    return spoilResult(graph, node, `${node.name} sums in 16 bits`, casts);
  };
  const isFirstReading = ({ node, name }) => readersOf(graph, name)[0] === node;
  return [
    ...readings(graph, "scale").filter(isQuantizing).filter(isFirstReading).map(saturated),
    ...graph.nodes.filter(({ op }) => op.endsWith("Integer")).map(wrapped),
  ];
}

/** Each takes the graph, a source of random numbers and the tensors of the sound graph. */
export const FAULTS = {
  weight: wrongWeights,
  scale: wrongScales,
  "zero-point": wrongZeroPoints,
  layout: wrongLayouts,
  overflow: overflows,
};
