export { countCalls, listPasses } from "./pipeline.js";
export type * from "./types.js";
