// Lowering to TE and TIR.

export { Schedule } from "./schedule.js";
export type * from "./types.js";
