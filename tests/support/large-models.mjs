// Models whose weights are in files of their own.
import { closeSync, ftruncateSync, openSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { onnxModel, onnxNode } from "./protobuf.mjs";

/** Small whole numbers over a power of two, different for each seed. */
export function patterned(length, seed) {
  let state = seed + 1;
  return Float32Array.from({ length }, () => {
    state = Math.imul(state, 1664525) + 1013904223;
    return (state >> 24) / 2048;
  });
}

export const bytesOf = ({ buffer, byteOffset, byteLength }) => Buffer.from(buffer, byteOffset, byteLength);

/** Layers of `h = tanh(h * w)`, of which every other has its weights transposed. `fileOf` names a layer's file. */
export function writeStack(folder, { layers, side, fileOf = () => "stack.data" }) {
  const files = {};
  const values = {};
  const weights = {};
  const nodes = [];
  for (let k = 0; k < layers; k++) {
    const location = fileOf(k);
    values[`w${k}`] = { dtype: "float32", shape: [side, side], data: patterned(side * side, k) };
    weights[`w${k}`] = { shape: [side, side], external: { location, offset: files[location]?.length ?? 0 } };
    files[location] = Buffer.concat([files[location] ?? Buffer.alloc(0), bytesOf(values[`w${k}`].data)]);
    if (k % 2 === 1) nodes.push(onnxNode("Transpose", [`w${k}`], [`t${k}`]));
    nodes.push(onnxNode("MatMul", [`h${k}`, k % 2 === 1 ? `t${k}` : `w${k}`], [`p${k}`]));
    nodes.push(onnxNode("Tanh", [`p${k}`], [`h${k + 1}`]));
  }
  const model = onnxModel({ nodes, weights, inputs: { h0: ["rows", side] }, outputs: [`h${layers}`] });
  for (const [name, bytes] of Object.entries({ ...files, "stack.onnx": model }))
    writeFileSync(join(folder, name), bytes);
  return { path: join(folder, "stack.onnx"), model, files, values };
}

/**
 * `y = x * far`, where `far` ends a file of `size` bytes. The rest is a hole, which takes no room on disk. With
 * `fillers`, weights of 512 MiB that nothing uses lie in that hole.
 */
export function writeSparse(folder, size, fillers = 0) {
  const side = 256;
  const far = patterned(side * side, 1);
  const at = (offset) => ({ location: "sparse.data", offset });
  const weights = {};
  for (let k = 0; k < fillers; k++) weights[`filler${k}`] = { shape: [2 ** 27], external: at(k * 2 ** 29) };
  weights.far = { shape: [side, side], external: at(size - far.byteLength) };
  const nodes = [onnxNode("MatMul", ["x", "far"], ["y"])];
  const [path, dataPath] = [join(folder, "sparse.onnx"), join(folder, "sparse.data")];
  writeFileSync(path, onnxModel({ nodes, weights, inputs: { x: [1, side] }, outputs: ["y"] }));
  const file = openSync(dataPath, "w");
  ftruncateSync(file, size);
  writeSync(file, bytesOf(far), 0, far.byteLength, size - far.byteLength);
  closeSync(file);
  const x = {
    dtype: "float32",
    shape: [1, side],
    data: Float32Array.from({ length: side }, (_, i) => Number(i === side - 1)),
  };
  return { path, dataPath, x, far, y: far.slice(-side) };
}
