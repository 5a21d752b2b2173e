// What wasm/bindings/diagnosis.cpp exports.

import type { NodeName } from "../types.js";
import type * as api from "./types.js";

export type Unworded<T> = Omit<T, "message">;

declare module "../native.js" {
  interface Native {
    firstNonFinite(trace: NativeTrace): Outcome<string | null>;
    explainNonFinite(trace: NativeTrace): Outcome<{
      finding: Unworded<api.NonFiniteFinding>;
      reachesOutput: boolean;
      origins: Unworded<api.NonFiniteFinding>[];
      harmless: api.HarmlessInfinity[];
    } | null>;
    healthOf(
      trace: NativeTrace,
      saturation: number,
    ): Outcome<{ [K in keyof api.Health]: Unworded<api.Health[K][0]>[] }>;
    profileOf(trace: NativeTrace): Outcome<api.NodeProfile[]>;
    cutReproducer(
      trace: NativeTrace,
      name: NodeName,
      from: NodeName[],
      round: number | undefined,
    ): Outcome<{ text: string; values: NativeRecord }>;
  }
}
