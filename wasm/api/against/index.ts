// Checking another engine against ours, and reducing a model to what shows a fault.

export { type OnnxruntimeModule, type OnnxruntimeOptions, onnxruntimeEngine } from "./onnxruntime.js";
export type * from "./types.js";
