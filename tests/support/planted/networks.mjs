// Small float networks from a seed, with the names and the operators that PyTorch's exporter gives them.
import { ELEMENT_TYPES } from "../protobuf.mjs";
import { copyOf, sizeOf } from "./graph.mjs";

const LOWEST_FLOAT = -3.4028234663852886e38;

class Builder {
  nodes = [];
  weights = {};
  /** Weights `{ grown, shrunk }` that can be multiplied and divided by one factor without changing the outputs. */
  balances = [];
  #uses = new Map();

  constructor(random) {
    this.random = random;
  }

  node(scope, op, inputs, attributes = {}) {
    const stem = `/${scope}/${op}`;
    const count = this.#uses.get(stem) ?? 0;
    this.#uses.set(stem, count + 1);
    const name = count === 0 ? stem : `${stem}_${count}`;
    this.nodes.push({ op, name, inputs, outputs: [`${name}_output_0`], attributes, layers: [name] });
    return `${name}_output_0`;
  }

  constant(values, dtype = "float32", role = "constant") {
    const name = `constant_${Object.keys(this.weights).length}`;
    const shape = Array.isArray(values) ? [values.length] : [];
    this.weights[name] = { dtype, shape, values: [values].flat(), role };
    return name;
  }

  parameter(name, shape, role, valueAt) {
    const values = Array.from({ length: sizeOf(shape) }, (_, index) => Math.fround(valueAt(index)));
    this.weights[name] = { dtype: "float32", shape, values, role };
    return name;
  }

  /** The output channels, along `axis`, differ in size by a few times, as they do once a batch norm is folded in. */
  weight(scope, shape, axis, gain = 1) {
    const { normal } = this.random;
    const deviation = gain / Math.sqrt(sizeOf(shape) / shape[axis]);
    const sizes = Array.from({ length: shape[axis] }, () => deviation * Math.exp(0.3 * normal()));
    const stride = sizeOf(shape.slice(axis + 1));
    const valueAt = (index) => normal() * sizes[Math.floor(index / stride) % shape[axis]];
    const name = this.parameter(`${scope}.weight`, shape, "weight", valueAt);
    this.weights[name].axis = axis;
    return name;
  }

  bias(scope, size) {
    return this.parameter(`${scope}.bias`, [size], "bias", () => 0.2 * this.random.normal());
  }

  balance(grown, shrunk) {
    this.balances.push({ grown: [`${grown}.weight`, `${grown}.bias`], shrunk: `${shrunk}.weight` });
  }

  conv(scope, x, from, to, { size = 3, stride = 1, group = 1 } = {}) {
    const inputs = [x, this.weight(scope, [to, from / group, size, size], 0, 1.2), this.bias(scope, to)];
    const pads = Array(4).fill(size >> 1);
    return this.node(scope, "Conv", inputs, { group, kernel_shape: [size, size], pads, strides: [stride, stride] });
  }

  gemm(scope, x, from, to) {
    return this.node(scope, "Gemm", [x, this.weight(scope, [to, from], 0, 1.2), this.bias(scope, to)], { transB: 1 });
  }

  linear(scope, x, from, to) {
    const product = this.node(scope, "MatMul", [x, this.weight(scope, [from, to], 1)]);
    return this.node(scope, "Add", [this.bias(scope, to), product]);
  }

  layerNorm(scope, x, size, isFused) {
    const gain = this.parameter(`${scope}.weight`, [size], "gain", () => 1 + 0.2 * this.random.normal());
    const bias = this.bias(scope, size);
    if (isFused) return this.node(scope, "LayerNormalization", [x, gain, bias], { axis: -1, epsilon: 1e-5 });
    const step = (op, ...inputs) => this.node(scope, op, inputs);
    const mean = (of) => step("ReduceMean", of, this.constant([-1], "int64"));
    const centred = step("Sub", x, mean(x));
    const deviation = step("Sqrt", step("Add", mean(step("Pow", centred, this.constant(2))), this.constant(1e-5)));
    return step("Add", step("Mul", step("Div", centred, deviation), gain), bias);
  }

  gelu(scope, x) {
    const step = (op, ...inputs) => this.node(scope, op, inputs);
    const gate = step("Add", step("Erf", step("Div", x, this.constant(Math.SQRT2))), this.constant(1));
    return step("Mul", step("Mul", x, gate), this.constant(0.5));
  }

  /** The last node's result becomes the output. `sample` draws a record of inputs. */
  finish(inputs, sample, more = {}) {
    this.nodes.at(-1).outputs = ["output"];
    const { nodes, weights, balances } = this;
    return { inputs, outputs: ["output"], nodes, weights, balances, sample, ...more };
  }

  finishWithInput(shape) {
    const sample = () => ({
      input: { dtype: "float32", shape, values: Array.from({ length: sizeOf(shape) }, this.random.normal) },
    });
    return this.finish({ input: { dtype: "float32", shape } }, sample);
  }
}

function basicBlock(net, scope, x, width) {
  const inner = net.node(scope, "Relu", [net.conv(`${scope}.conv1`, x, width, width)]);
  const sum = net.node(scope, "Add", [net.conv(`${scope}.conv2`, inner, width, width), x]);
  net.balance(`${scope}.conv1`, `${scope}.conv2`);
  return net.node(scope, "Relu", [sum]);
}

function invertedBlock(net, scope, x, width) {
  const wide = 2 * width;
  const expanded = net.conv(`${scope}.expand`, x, width, wide, { size: 1 });
  const clipped = net.node(scope, "Clip", [expanded, net.constant(0), net.constant(6)]);
  const filtered = net.node(scope, "Relu", [net.conv(`${scope}.depthwise`, clipped, wide, wide, { group: wide })]);
  net.balance(`${scope}.depthwise`, `${scope}.project`);
  return net.node(scope, "Add", [x, net.conv(`${scope}.project`, filtered, wide, width, { size: 1 })]);
}

function convolutional(random) {
  const { pick, between } = random;
  const net = new Builder(random);
  const width = pick(8, 12, 16);
  const side = pick(12, 16, 20);
  let x = net.node("stem", "Relu", [net.conv("stem", "input", 3, width, { stride: pick(1, 2) })]);
  x = net.node("pool", pick("MaxPool", "AveragePool"), [x], { kernel_shape: [2, 2], strides: [2, 2] });
  const blocks = [basicBlock, invertedBlock, pick(basicBlock, invertedBlock)].slice(0, between(2, 3));
  for (const [index, block] of blocks.entries()) x = block(net, `blocks.${index}`, x, width);
  x = net.node("head", "Flatten", [net.node("head", "GlobalAveragePool", [x])]);
  net.gemm("head", x, width, pick(10, 40));
  return net.finishWithInput([pick(1, 2), 3, side, side]);
}

function perceptron(random) {
  const { pick, between } = random;
  const net = new Builder(random);
  const widths = Array.from({ length: between(4, 6) }, () => pick(24, 32, 48, 64));
  let x = "input";
  for (let index = 0; index + 2 < widths.length; index++) {
    const activation = index === 0 ? "Relu" : pick("Relu", "Relu", "Tanh", "Sigmoid");
    x = net.node(`fc${index}`, activation, [net.gemm(`fc${index}`, x, widths[index], widths[index + 1])]);
    if (activation === "Relu") net.balance(`fc${index}`, `fc${index + 1}`);
  }
  x = net.gemm(`fc${widths.length - 2}`, x, ...widths.slice(-2));
  if (pick(true, false)) net.node("head", "Softmax", [x], { axis: -1 });
  return net.finishWithInput([pick(1, 4, 8), widths[0]]);
}

function attention(net, scope, x, mask, { batch, length, heads, width }) {
  const reshape = (of, shape) => net.node(scope, "Reshape", [of, net.constant(shape, "int64")]);
  const split = (name, perm) => {
    const projected = net.linear(`${scope}.${name}`, x, width, width);
    return net.node(scope, "Transpose", [reshape(projected, [batch, length, heads, width / heads])], { perm });
  };
  const scores = net.node(scope, "MatMul", [split("query", [0, 2, 1, 3]), split("key", [0, 2, 3, 1])]);
  const scaled = net.node(scope, "Div", [scores, net.constant(Math.sqrt(width / heads), "float32", "scale")]);
  const shares = net.node(scope, "Softmax", [net.node(scope, "Add", [scaled, mask])], { axis: -1 });
  const mixed = net.node(scope, "MatMul", [shares, split("value", [0, 2, 1, 3])]);
  const merged = reshape(net.node(scope, "Transpose", [mixed], { perm: [0, 2, 1, 3] }), [batch, length, width]);
  net.balance(`${scope}.value`, `${scope}.out`);
  return net.linear(`${scope}.out`, merged, width, width);
}

function transformer(random) {
  const { pick, between, normal } = random;
  const net = new Builder(random);
  const sizes = { batch: pick(1, 2), length: pick(8, 12), heads: pick(2, 4), width: pick(32, 48) };
  const { batch, length, width } = sizes;
  const words = 40;
  const isFused = pick(true, false);

  const spread = net.node("mask", "Unsqueeze", ["attention_mask", net.constant([1, 2], "int64")]);
  const kept = net.node("mask", "Cast", [spread], { to: ELEMENT_TYPES.float32 });
  const dropped = net.node("mask", "Sub", [net.constant(1), kept]);
  const mask = net.node("mask", "Mul", [dropped, net.constant(pick(-10000, LOWEST_FLOAT))]);

  const table = net.parameter("embed.weight", [words, width], "weight", normal);
  const positions = net.parameter("embed.positions", [length, width], "bias", () => 0.5 * normal());
  let x = net.node("embed", "Add", [net.node("embed", "Gather", [table, "input_ids"]), positions]);
  for (let index = 0, count = between(1, 2); index < count; index++) {
    const scope = `layer.${index}`;
    const attended = net.node(scope, "Add", [attention(net, `${scope}.attention`, x, mask, sizes), x]);
    x = net.layerNorm(`${scope}.norm1`, attended, width, isFused);
    const hidden = net.gelu(`${scope}.gelu`, net.linear(`${scope}.up`, x, width, 2 * width));
    const sum = net.node(scope, "Add", [net.linear(`${scope}.down`, hidden, 2 * width, width), x]);
    x = net.layerNorm(`${scope}.norm2`, sum, width, isFused);
  }

  const type = { dtype: "int64", shape: [batch, length] };
  const tokens = (valueAt) => ({ ...type, values: Array.from({ length: batch * length }, valueAt) });
  const sample = () => {
    const used = between(length / 2, length - 1);
    return {
      input_ids: tokens(() => between(0, words - 1)),
      attention_mask: tokens((_, index) => Number(index % length < used)),
    };
  };
  // A quantised mask would wipe out the scores, so users quantise only the products of a transformer.
  return net.finish({ input_ids: type, attention_mask: type }, sample, { quantizedOps: ["MatMul"] });
}

export const NETWORKS = { convolutional, perceptron, transformer };

/** The same function, with the values between the two layers of a balance `factor` times as large. */
export function rebalanced(network, { grown, shrunk }, factor) {
  const copy = copyOf(network);
  for (const name of [...grown, shrunk]) {
    const by = name === shrunk ? 1 / factor : factor;
    copy.weights[name] = { ...copy.weights[name], values: copy.weights[name].values.map((value) => value * by) };
  }
  return copy;
}
