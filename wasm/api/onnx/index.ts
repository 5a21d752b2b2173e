export type * from "./types.js";
export { onnxFilesOf, onnxTestFiles } from "./write.js";
