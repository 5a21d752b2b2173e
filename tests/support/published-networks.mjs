// Builds two published networks as ONNX from their weights, with the layers that PyTorch's exporter gives them.
import { readTensors } from "relayscope";
import { download } from "./download.mjs";
import { onnxModel, onnxNode } from "./protobuf.mjs";

const CHECKSUMS = {
  "google-t5/t5-small": "bd944e5f1b3ad9b70dd9d00010a517059e19265671076b8b0a4a58d9491842bc",
  "timm/resnet18.a1_in1k": "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
};

const weightsOf = async (repository) =>
  readTensors(await download(repository, { file: "model.safetensors", sha256: CHECKSUMS[repository] }));

const integers = (...values) => ({ dtype: "int64", shape: [values.length], data: BigInt64Array.from(values, BigInt) });
const scalar = (value) => ({ shape: [], data: [value] });

class Network {
  nodes = [];
  weights = {};

  /** An operand is a tensor's name, or a weight. The result has the layer's name with ":0" after it. */
  add(name, op, operands, attributes = {}) {
    const inputs = operands.map((operand, index) => {
      if (typeof operand === "string") return operand;
      this.weights[`${name}.${index}`] = operand;
      return `${name}.${index}`;
    });
    this.nodes.push(onnxNode(op, inputs, [`${name}:0`], { name, ...attributes }));
    return `${name}:0`;
  }

  encode(inputs, output) {
    return onnxModel({ nodes: this.nodes, weights: this.weights, inputs, outputs: [output] });
  }
}

function transposed({ shape: [rows, columns], data }) {
  return { shape: [columns, rows], data: data.map((_, i) => data[(i % rows) * columns + Math.floor(i / rows)]) };
}

/** T5 has a learnt bias for each head and distance, in 16 buckets for each direction. */
function positionBias({ shape: [, heads], data }, length) {
  const bucketOf = (distance) => (distance < 8 ? distance : Math.min(15, 8 + Math.floor(2 * Math.log2(distance / 8))));
  const values = Array.from({ length: heads * length * length }, (_, i) => {
    const offset = (i % length) - (Math.floor(i / length) % length);
    return data[((offset > 0 ? 16 : 0) + bucketOf(Math.abs(offset))) * heads + Math.floor(i / length ** 2)];
  });
  return { shape: [1, heads, length, length], data: values };
}

/** The encoder of t5-small, for `input_ids` of that length. */
export async function t5Encoder(length) {
  const weights = await weightsOf("google-t5/t5-small");
  const net = new Network();
  const linear = (name, x) => net.add(name, "MatMul", [x, transposed(weights[`encoder.${name}.weight`])]);
  const norm = (name, x) => {
    const squares = net.add(`${name}/Pow`, "Pow", [x, scalar(2)]);
    const mean = net.add(`${name}/ReduceMean`, "ReduceMean", [squares, integers(-1)]);
    const root = net.add(`${name}/Sqrt`, "Sqrt", [net.add(`${name}/Add`, "Add", [mean, scalar(1e-6)])]);
    return net.add(`${name}/Mul`, "Mul", [net.add(`${name}/Div`, "Div", [x, root]), weights[`encoder.${name}.weight`]]);
  };
  const bias = positionBias(weights["encoder.block.0.layer.0.SelfAttention.relative_attention_bias.weight"], length);
  const attention = (name, x) => {
    const heads = (part, perm) => {
      const split = net.add(`${name}.${part}/Reshape`, "Reshape", [
        linear(`${name}.${part}`, x),
        integers(1, -1, 8, 64),
      ]);
      return net.add(`${name}.${part}/Transpose`, "Transpose", [split], { perm });
    };
    const scores = net.add(`${name}/MatMul`, "MatMul", [heads("q", [0, 2, 1, 3]), heads("k", [0, 2, 3, 1])]);
    const shares = net.add(`${name}/Softmax`, "Softmax", [net.add(`${name}/Add`, "Add", [scores, bias])]);
    const mixed = net.add(`${name}/MatMul_1`, "MatMul", [shares, heads("v", [0, 2, 1, 3])]);
    const joined = net.add(`${name}/Transpose`, "Transpose", [mixed], { perm: [0, 2, 1, 3] });
    return linear(`${name}.o`, net.add(`${name}/Reshape`, "Reshape", [joined, integers(1, -1, 512)]));
  };
  let x = net.add("embed_tokens", "Gather", [weights["shared.weight"], "input_ids"]);
  for (let block = 0; block < 6; block++) {
    const [first, second] = [0, 1].map((layer) => `block.${block}.layer.${layer}`);
    x = net.add(`${first}/Add`, "Add", [x, attention(`${first}.SelfAttention`, norm(`${first}.layer_norm`, x))]);
    const wide = linear(`${second}.DenseReluDense.wi`, norm(`${second}.layer_norm`, x));
    const narrow = linear(`${second}.DenseReluDense.wo`, net.add(`${second}/Relu`, "Relu", [wide]));
    x = net.add(`${second}/Add`, "Add", [x, narrow]);
  }
  return net.encode({ input_ids: { dtype: "int64", shape: [1, length] } }, norm("final_layer_norm", x));
}

/** ResNet-18 for an `input` of that side, with each batch normalisation folded into its convolution. */
export async function resnet18(side) {
  const weights = await weightsOf("timm/resnet18.a1_in1k");
  const net = new Network();
  const conv = (name, norm, x, stride) => {
    const { shape, data } = weights[`${name}.weight`];
    const [gain, shift, mean, variance] = ["weight", "bias", "running_mean", "running_var"].map(
      (part) => weights[`${norm}.${part}`].data,
    );
    const scales = gain.map((value, i) => value / Math.sqrt(variance[i] + 1e-5));
    const filter = { shape, data: data.map((value, i) => value * scales[Math.floor((i * shape[0]) / data.length)]) };
    const bias = { shape: [shape[0]], data: shift.map((value, i) => value - mean[i] * scales[i]) };
    return net.add(name, "Conv", [x, filter, bias], { strides: [stride, stride], pads: Array(4).fill(shape[2] >> 1) });
  };
  const relu = (x) => net.add(x.replace(":0", "/Relu"), "Relu", [x]);
  const window = { kernel_shape: [3, 3], strides: [2, 2], pads: [1, 1, 1, 1] };
  let x = net.add("maxpool", "MaxPool", [relu(conv("conv1", "bn1", "input", 2))], window);
  for (let block = 0; block < 8; block++) {
    const name = `layer${1 + (block >> 1)}.${block % 2}`;
    const stride = block > 0 && block % 2 === 0 ? 2 : 1;
    const branch = conv(`${name}.conv2`, `${name}.bn2`, relu(conv(`${name}.conv1`, `${name}.bn1`, x, stride)), 1);
    const skip = stride === 1 ? x : conv(`${name}.downsample.0`, `${name}.downsample.1`, x, 2);
    x = relu(net.add(`${name}/Add`, "Add", [branch, skip]));
  }
  const features = net.add("flatten", "Flatten", [net.add("pool", "GlobalAveragePool", [x])]);
  const logits = net.add("fc", "Gemm", [features, weights["fc.weight"], weights["fc.bias"]], { transB: 1 });
  return net.encode({ input: [1, 3, side, side] }, logits);
}
