// Lowering to TE and TIR.

export type { Schedule } from "./schedule.js";
export type * from "./types.js";
