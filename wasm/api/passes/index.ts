export { listPasses } from "./pipeline.js";
export type { Fate, PassInfo, PassOptions, SliceOptions, SourceNode } from "./types.js";
