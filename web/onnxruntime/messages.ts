// What the model's worker and onnxruntime's worker say to each other.
import type { EngineJob, EngineResult } from "relayscope";

/** As onnxruntime-web names its execution providers. */
export type Backend = "webgpu" | "wasm";

/** The first request starts a back end, and each later one is a run. One is answered before the next is sent. */
export type OnnxruntimeRequest = { start: Backend } | { job: Omit<EngineJob, "signal"> };

export interface Started {
  name: string;
  device: string | undefined;
}

export interface Ran extends EngineResult {
  /** The GPU that it used, if any. */
  adapter: string | undefined;
  /** What WebGPU complained of, though the run went on. */
  complaints: string[];
}

/** After a `fatal` failure no result can be believed. Any other is of that model alone. */
export type OnnxruntimeReply = { answer: Started | Ran } | { failure: string; fatal: boolean };
