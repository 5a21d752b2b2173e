// What wasm/bindings/passes.cpp exports.

import type { NativeModel, Outcome } from "../native.js";
import type { Fate, PassInfo, SourceNode } from "./types.js";

export type PassOutcome = Outcome<{ model: NativeModel; changed: boolean }>;

declare module "../native.js" {
  interface Native {
    listPasses(): Outcome<PassInfo[]>;
    passesAt(level: number): Outcome<string[]>;
    applyPass(model: NativeModel, pass: string, options: [string, unknown][], level: number): PassOutcome;
    bindParameters(model: NativeModel, inputs: string[]): PassOutcome;
    countCalls(model: NativeModel): Outcome<number>;
    copyModel(model: NativeModel): Outcome<NativeModel>;
    /** The successor's program with the model's bindings. */
    succeedModel(model: NativeModel, successor: NativeModel): Outcome<NativeModel>;
    withOutputs(model: NativeModel, names: string[]): Outcome<NativeModel>;
    unbind(model: NativeModel, names: string[]): Outcome<NativeModel>;
    sliceModel(model: NativeModel, from: string[], to: string[]): Outcome<NativeModel>;
    modelsEqual(left: NativeModel, right: NativeModel): Outcome<boolean>;
    sourcesOf(model: NativeModel, name: string): Outcome<SourceNode[]>;
    fateOf(model: NativeModel, name: string, later: NativeModel): Outcome<Omit<Fate, "message">>;
  }
}
