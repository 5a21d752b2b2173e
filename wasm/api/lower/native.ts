// What wasm/bindings/lower.cpp exports.

import type { KernelInput, LoopNest, LoweredKernel } from "./types.js";

export interface NativeListing {
  text: string;
  lines: [string, number[]][];
}

export interface NativeKernel
  extends Pick<LoweredKernel, "name" | "nodes" | "callers" | "inputs" | "outputs" | "external" | "note"> {
  /** TE, and then each step. There are none where there is a note. */
  listings: NativeListing[];
}

export interface ScheduleChange {
  action: "split" | "reorder" | "fuse" | "unroll" | "vectorize";
  stage: string;
  loops: string[];
  factor?: number;
}

/** All that it takes to make a schedule again, so that none needs freeing. */
export interface ScheduleRecipe {
  kernel: string;
  step: number;
  changes: ScheduleChange[];
}

declare module "../native.js" {
  interface NativeRunOptions {
    loops: boolean;
  }

  interface Native {
    lowerModel(model: NativeModel): Outcome<NativeKernel[]>;
    lowerRun(trace: NativeTrace): Outcome<NativeKernel[]>;
    describeSchedule(
      model: NativeModel,
      recipe: ScheduleRecipe,
    ): Outcome<{ listing: NativeListing; stages: LoopNest[]; inputs: KernelInput[] }>;
    runSchedule(model: NativeModel, recipe: ScheduleRecipe, inputs: NativeRecord): Outcome<Borrowed>;
  }
}
