export { choosePrecision, type PrecisionOptions, PrecisionStudy } from "./study.js";
export { defaultTolerances } from "./targets.js";
export type * from "./types.js";
