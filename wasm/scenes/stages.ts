// The stages of a scene's model.

import { RelayScopeError } from "../api/errors.js";
import { SINGLE } from "../api/files/endings.js";
import type { Stage } from "../api/model.js";
import type { Scene, SceneStage } from "../api/scene.js";
import type { BoundScene } from "./bound.js";

/** A file may hold the input beside the weights, and were that made a constant the whole model would fold away. */
function boundInputs({ inputs }: Scene, { model, bindings }: BoundScene): string[] {
  const arrays = bindings.filter(({ file }) => SINGLE.test(file)).map(({ parameter }) => parameter);
  const bound = Object.keys(model.params);
  const isData = (name: string) => model.nodes.some((node) => node.inputs[0] === name);
  const given = bound.filter((name) => Object.hasOwn(inputs, name) || (arrays.includes(name) && isData(name)));
  return given.length + model.inputs.length > 0 ? given : bound.filter(isData).slice(0, 1);
}

/** The position of a scene's stage in its pipeline. */
export function indexOfStage(stages: readonly Pick<Stage, "pass">[], stage: SceneStage | undefined): number {
  if (!stage) return 0;
  const positions = stages.flatMap(({ pass }, index) => (pass === stage.pass ? [index] : []));
  const index = positions[stage.occurrence - 1];
  if (index !== undefined) return index;
  const which = positions.length > 0 ? `${stage.pass} only ${positions.length} times` : `no ${stage.pass}`;
  throw new RelayScopeError("argument", `the pipeline at level ${stage.optLevel} has ${which}`);
}

/** Runs the passes when their results are first wanted, and keeps those. */
export class ScenePipelines {
  readonly #made = new Map<string, Stage[]>();

  constructor(readonly bound: BoundScene) {}

  stages(scene: Scene): Stage[] {
    const options = this.#optionsOf(scene);
    const key = JSON.stringify(options);
    const stages = this.#made.get(key) ?? this.bound.model.pipeline(options);
    this.#made.set(key, stages);
    return stages;
  }

  /** Frees all stages but this scene's. */
  release(kept?: Scene): void {
    const keptKey = kept && this.#made.size > 0 && JSON.stringify(this.#optionsOf(kept));
    for (const [key, stages] of this.#made) {
      if (key === keptKey) continue;
      for (const { model } of stages) model.dispose();
      this.#made.delete(key);
    }
  }

  #optionsOf(scene: Scene) {
    const { optLevel = 3, disable = [] } = scene.stage ?? {};
    return { optLevel, disable, inputs: boundInputs(scene, this.bound) };
  }
}
