// Looks into ONNX files with onnxruntime-web's own reader of the format.
import { createRequire } from "node:module";
import { join } from "node:path";
import { root } from "./files.mjs";

const schema = join(root, "node_modules/onnxruntime-web/lib/onnxjs/ort-schema/protobuf/onnx.js");
export const { ModelProto, TensorProto } = createRequire(import.meta.url)(schema).onnx;

export const decodeModel = (bytes) =>
  ModelProto.toObject(ModelProto.decode(Buffer.from(bytes)), { longs: Number, arrays: true });

export const namesOf = (items) => items.map(({ name }) => name);

export const opsOf = (bytes) => decodeModel(bytes).graph.node.map(({ opType }) => opType);

export const opsetOf = (bytes) => decodeModel(bytes).opsetImport.find(({ domain }) => !domain).version;

/** All that a node says, but for how its tensors' elements are encoded. */
export function essenceOf({ name = "", opType, domain = "", input, output, attribute }) {
  const attributes = attribute.map(({ t, g, ...rest }) => ({
    ...rest,
    t: t && [t.dataType, t.dims],
    g: g?.node.map(essenceOf),
  }));
  return { name, opType, domain, input, output, attributes };
}
