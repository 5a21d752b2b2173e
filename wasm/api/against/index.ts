// Checking another engine against ours, and reducing a model to what shows a fault.

export { compareAgainst } from "./compare-against.js";
export { type OnnxruntimeModule, type OnnxruntimeOptions, onnxruntimeEngine } from "./onnxruntime.js";
export { reduce } from "./reduce.js";
export type * from "./types.js";
