// Makes models in which some layers have a lower precision, and the rest stay in float32.

import { Model } from "../model.js";
import type { Handle, NativeModel, Outcome } from "../native.js";
import { filesOfOnnx } from "../onnx/files.js";
import type { NativeOnnxFile } from "../onnx/native.js";
import type { OnnxFiles } from "../onnx/types.js";
import { Owned } from "../owned.js";

type Lower = "float16" | "bfloat16" | "int8";

/** `native` asks for bfloat16 operators or signed symmetric integers, which not every CPU computes rightly. */
export type MixerTarget = { to: Lower; native?: boolean | undefined } | { other: Model };

/** Layers that change their precision together, with the computed float32 tensors that they read and give. */
export interface Unit {
  layers: string[];
  inputs: string[];
  outputs: string[];
}

interface Description {
  dtype: Lower;
  units: Unit[];
  unconverted: { layer: string; reason: string }[];
}

interface NativeMixer extends Handle {
  describe(): Outcome<Description>;
  model(keep: readonly string[]): Outcome<NativeModel>;
  file(keep: readonly string[]): Outcome<NativeOnnxFile>;
  excluded(keep: readonly string[]): Outcome<string[]>;
}

type FloatForm = Outcome<{ model: NativeModel; tensors: string[] }>;
type RangeRow = [tensor: string, low: number, high: number];

declare module "../native.js" {
  interface Native {
    floatFormFor(model: NativeModel, dtype: Lower, native: boolean): FloatForm;
    floatFormBeside(model: NativeModel, other: NativeModel): FloatForm;
    convertingMixer(model: NativeModel, dtype: Lower, native: boolean, ranges: RangeRow[]): Outcome<NativeMixer>;
    restoringMixer(model: NativeModel, other: NativeModel): Outcome<NativeMixer>;
  }
}

/** The float32 model as it is written for that target, and the names of its computed float32 tensors. */
export function floatFormOf(model: Model, target: MixerTarget): { model: Model; tensors: string[] } {
  const { engine, handle } = model.owned;
  const form = engine.take(
    "other" in target
      ? engine.native.floatFormBeside(handle, target.other.owned.handle)
      : engine.native.floatFormFor(handle, target.to, target.native ?? false),
  );
  return { model: new Model(engine, form.model), tensors: form.tensors };
}

/** Wherever it takes `keep`, that has the names of the layers to leave in float32. */
export class Mixer {
  readonly dtype: Lower;
  readonly units: Unit[];
  /** The layers that cannot be switched. */
  readonly unconverted: Description["unconverted"];
  /** It holds weights as a model does. */
  readonly #owned: Owned<NativeMixer>;

  /** int8 needs the `ranges` of the tensors that `floatFormOf` names. */
  constructor(model: Model, target: MixerTarget & { ranges?: Record<string, readonly [number, number]> }) {
    const { engine, handle } = model.owned;
    const ranges = Object.entries(target.ranges ?? {}).map(([tensor, range]): RangeRow => [tensor, ...range]);
    const mixer = engine.take(
      "other" in target
        ? engine.native.restoringMixer(handle, target.other.owned.handle)
        : engine.native.convertingMixer(handle, target.to, target.native ?? false, ranges),
    );
    this.#owned = new Owned(engine, "model", mixer);
    ({ dtype: this.dtype, units: this.units, unconverted: this.unconverted } = engine.take(mixer.describe()));
  }

  /** What loading `files` would give, but with weights that all such models share. */
  model(keep: readonly string[]): Model {
    const { engine, handle } = this.#owned;
    return new Model(engine, engine.take(handle.model(keep)));
  }

  /** They can be read until the mixer is disposed. */
  files(keep: readonly string[], name: string): OnnxFiles {
    const { engine } = this.#owned;
    return filesOfOnnx(engine, () => engine.take(this.#owned.handle.file(keep)), name);
  }

  /** The nodes to name in onnxruntime's `node_block_list` or `nodes_to_exclude`, for the same model. */
  excluded(keep: readonly string[]): string[] {
    const { engine, handle } = this.#owned;
    return engine.take(handle.excluded(keep));
  }

  dispose(): void {
    this.#owned.dispose();
  }
}
