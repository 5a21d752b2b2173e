export { listPasses } from "./pipeline.js";
export type * from "./types.js";
