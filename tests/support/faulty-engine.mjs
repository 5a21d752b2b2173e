// onnxruntime-web with faults planted in it, and networks to plant them in.
import { writeFileSync } from "node:fs";
import * as real from "onnxruntime-web";
import { load } from "relayscope";
import { onnxModel, onnxNode } from "./protobuf.mjs";

real.env.wasm.numThreads = 1;

/** The file with a node's operator swapped for another of the same length, such as Tanh for Sinh. */
function withOperator(bytes, { name, op }, other) {
  const copy = Buffer.from(bytes);
  const tail = Buffer.from([0x22, op.length, ...Buffer.from(op)]);
  const node = Buffer.concat([Buffer.from([0x1a, name.length]), Buffer.from(name), tail]);
  const at = copy.indexOf(node);
  if (at < 0) throw new Error(`the file has no ${op} called ${name}`);
  copy.write(other, at + node.length - op.length);
  return copy;
}

const SWAPS = { Tanh: "Sinh", Add: "Sub", Mul: "Div", Relu: "Tanh" };

/**
 * The file as a faulty engine would understand it. `wrong` names a layer that it miscomputes. With `fusedWith`, it does
 * so only if that other layer is there too, and the tensor between the two is no output. `throws` and `onFault` make
 * it refuse the file, or do something else, in the same cases.
 */
async function misread(bytes, { wrong, fusedWith, throws, onFault }) {
  const model = await load(bytes);
  const [layer, other] = [wrong, fusedWith].map((name) => model.layers.find((one) => one.name === name));
  const outputs = model.outputs.map(({ name }) => name);
  model.dispose();
  if (!layer || (fusedWith && (!other || outputs.includes(other.outputs[0])))) return bytes;
  if (throws) throw new Error(throws);
  await onFault?.();
  return withOperator(bytes, layer, SWAPS[layer.op]);
}

/** As onnxruntime-node writes it, if every operator but `onCpu` ran on CUDA. */
async function writeProfile(bytes, prefix, onCpu) {
  const events = (await load(bytes)).layers.map(({ name, op }) => ({
    cat: "Node",
    name: `${name}_kernel_time`,
    args: { op_name: op, provider: op === onCpu ? "CPUExecutionProvider" : "CUDAExecutionProvider" },
  }));
  writeFileSync(`${prefix}_2024-01-01_00-00-00.json`, JSON.stringify(events));
}

/** A module in the place of onnxruntime's. It takes any provider, and runs on the CPU. */
export function faultyOnnxruntime(fault) {
  async function create(bytes, { executionProviders: _, enableProfiling: __, profileFilePrefix, ...options }) {
    if (fault.onCpu) await writeProfile(bytes, profileFilePrefix, fault.onCpu);
    const session = await real.InferenceSession.create(await misread(bytes, fault), options);
    return Object.assign(session, { endProfiling() {} });
  }
  return { Tensor: real.Tensor, env: real.env, InferenceSession: { create } };
}

const SHAPE = [2, 8];
const gain = { shape: SHAPE, data: Array.from({ length: 16 }, (_, i) => 1.5 + i / 16) };

/** Layers `n0`, `n1` and so on. With `skips`, every fourth adds the tensor that its block began with. */
export function network(count, { skips = false } = {}) {
  const tensor = (index) => (index < 0 ? "x" : `t${index}`);
  const nodes = Array.from({ length: count }, (_, index) => {
    const node = (op, ...more) => onnxNode(op, [tensor(index - 1), ...more], [tensor(index)], { name: `n${index}` });
    if (skips && index % 4 === 3) return node("Add", tensor(index - 4));
    return index % 2 === 0 ? node("Tanh") : node("Mul", "gain");
  });
  return onnxModel({ nodes, inputs: { x: SHAPE }, outputs: [tensor(count - 1)], weights: { gain } });
}
