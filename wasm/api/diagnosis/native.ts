// What wasm/bindings/diagnosis.cpp exports.

import type { NodeName } from "../types.js";
import type * as api from "./types.js";

/** core/analysis/diagnosis/subjects.h says what these are. */
export interface Subject {
  name: string | null;
  layer: string | null;
  op: string;
  title: string;
}

export type Unworded<T> = Omit<T, keyof api.HealthEntry> & { subject: Subject };
export type UnwordedElement = Unworded<api.NonFiniteElement> & { op: string | null };
export type UnwordedSwallowing = Unworded<api.SwallowedValue>;

declare module "../native.js" {
  interface Native {
    firstNonFinite(trace: NativeTrace, nodes: boolean): Outcome<string | null>;
    explainNonFinite(
      trace: NativeTrace,
      nodes: boolean,
    ): Outcome<{
      element: UnwordedElement;
      origins: UnwordedElement[];
      harmless: api.HarmlessInfinity[];
      reachesOutput: boolean;
      swallowed: UnwordedSwallowing | null;
      benign: boolean;
    } | null>;
    healthOf(
      trace: NativeTrace,
      saturation: number,
      nodes: boolean,
    ): Outcome<{ [K in keyof api.Health]: Unworded<api.Health[K][0]>[] }>;
    profileOf(trace: NativeTrace, nodes: boolean): Outcome<api.NodeProfile[]>;
    cutReproducer(
      trace: NativeTrace,
      name: string,
      from: NodeName[],
      round: number | undefined,
      nodes: boolean,
    ): Outcome<{ text: string; values: NativeRecord }>;
  }
}
