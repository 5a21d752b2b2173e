// What wasm/bindings/diagnosis.cpp exports.

import type { Handle, Outcome } from "../native.js";
import type { NodeName, Progress } from "../types.js";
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

export interface UnwordedReport {
  element: UnwordedElement;
  origins: UnwordedElement[];
  harmless: api.HarmlessInfinity[];
  reachesOutput: boolean;
  swallowed: UnwordedSwallowing | null;
  benign: boolean;
}

/** An analysis under way. */
export interface NativeJob<T> extends Handle {
  /** Tells whether it has finished. */
  advance(milliseconds: number): Outcome<boolean>;
  progress(): Outcome<Progress>;
  result(): Outcome<T>;
}

type Begun<T> = Outcome<NativeJob<T>>;

declare module "../native.js" {
  interface Native {
    firstNonFinite(trace: NativeTrace, nodes: boolean): Begun<string | null>;
    explainNonFinite(trace: NativeTrace, nodes: boolean): Begun<UnwordedReport | null>;
    healthOf(
      trace: NativeTrace,
      saturation: number,
      nodes: boolean,
    ): Begun<{ [K in keyof api.Health]: Unworded<api.Health[K][0]>[] }>;
    profileOf(trace: NativeTrace, nodes: boolean): Begun<api.NodeProfile[]>;
    cutReproducer(
      trace: NativeTrace,
      name: string,
      from: NodeName[],
      round: number | undefined,
      nodes: boolean,
      wantsModel: boolean,
    ): Begun<{ text: string; values: NativeRecord; model: NativeModel | null }>;
  }
}
