// Runs a variation of a figure out of sight, as the check of an exercise does.
import type { Scene, Value } from "relayscope";
import type { Engine } from "../logic/engine.js";
import { movedTo } from "../logic/places.js";
import type { Problem } from "../protocol.js";
import { readStage } from "./attributes.js";
import { nodeOf } from "./events.js";
import { errorOf, type Figure } from "./figure.js";
import { withInputs } from "./loading.js";
import type { Trial, TrialRun } from "./public.js";

const options = ["text", "inputs", "rename", "until", "seed", "stage", "edits"];

function vary(shown: Scene, trial: Trial): Scene {
  const unknown = Object.keys(trial).find((key) => !options.includes(key));
  if (unknown) throw new Error(`evaluate has no option "${unknown}".`);
  const { text = shown.model, rename = shown.rename, until = shown.until, seed = shown.seed } = trial;
  const stage = readStage(trial.stage ?? null);
  return {
    ...shown,
    model: text,
    rename,
    until,
    seed,
    stage,
    reference: undefined,
    edits: trial.edits ? movedTo(shown, { stage }).edits : [],
  };
}

export async function runTrial({ store, runtime }: Figure, names: string[], trial: Trial): Promise<TrialRun<Value>> {
  const varied = vary(store.scene.value, trial);
  const runOn = async (engine: Engine) => {
    const scene = await withInputs(varied, trial.inputs ?? {}, store.files, engine);
    const { problem, result } = await engine.call("run", { run: 0, ...store.files.about(scene) });
    if (problem || !result) throw problem;
    const { value } = engine.reader(0);
    const values = await Promise.all(names.map(async (name) => [name, await value(name)]));
    return { values: Object.fromEntries(values), nodes: result.items.map(nodeOf), warnings: result.warnings };
  };
  return runtime.aside(runOn).catch((problem: Problem) => Promise.reject(errorOf(problem)));
}
