// Comparing a trace with another, with tensors from other tools, or with a debug executor's dump.

export { type Comparand, compare, readCompared } from "./compare.js";
export { readDump } from "./dump.js";
export { renameByPlace } from "./places.js";
export { readReference } from "./reference.js";
export { inputsForSecond, type SharedInputs } from "./second-model.js";
export type * from "./types.js";
