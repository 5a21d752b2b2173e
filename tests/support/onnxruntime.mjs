// Runs ONNX models in onnxruntime-web, with tensors in the library's form on both ends.
import * as ort from "onnxruntime-web";
import { withOutputs } from "./protobuf.mjs";

ort.env.wasm.numThreads = 1;

const mapValues = (record, change) =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));

/** Where the engine has `Float16Array`, onnxruntime gives that in place of the bits. */
function fromOnnxruntime({ type, dims, data }) {
  const stored = type === "float16" ? new Uint16Array(data.buffer, data.byteOffset, data.length) : data;
  return { dtype: type, shape: [...dims], data: stored };
}

/** For each record of inputs in `feeds`, a record of the model's outputs and of the tensors named in `inner`. */
export async function runInOnnxruntime(model, feeds, { inner = [], externalData = {}, optimize = true } = {}) {
  const session = await ort.InferenceSession.create(withOutputs(model, inner), {
    externalData: Object.entries(externalData).map(([path, data]) => ({ path, data })),
    graphOptimizationLevel: optimize ? "all" : "disabled",
    logSeverityLevel: 4,
  });
  const results = [];
  for (const inputs of feeds) {
    const tensors = mapValues(inputs, ({ dtype, shape, data }) => new ort.Tensor(dtype, data, shape));
    results.push(mapValues(await session.run(tensors), fromOnnxruntime));
  }
  await session.release();
  return results;
}
