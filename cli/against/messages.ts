// What the command and the engine's process send each other.
import type { EngineJob, EngineResult, OnnxruntimeOptions, OtherEngine } from "relayscope";

export interface Setup {
  /** Of onnxruntime's entry point. */
  path: string;
  options: OnnxruntimeOptions;
}

/** Each has one reply. External data may be more than a message can hold, so it goes ahead of its run, in pieces. */
export interface Requests {
  start: { argument: Setup & { scratch: string }; reply: Omit<OtherEngine, "run"> };
  piece: { argument: { name: string; size: number; offset: number; bytes: Uint8Array }; reply: null };
  run: { argument: Pick<EngineJob, "model" | "inputs">; reply: EngineResult };
}

export type Request = {
  [Kind in keyof Requests]: { kind: Kind; argument: Requests[Kind]["argument"] };
}[keyof Requests];
export type Reply = { value: unknown } | { error: string };
