// What the page needs to know of a model to tell what the files that come with it are for.
import {
  bindScene,
  listExternalData,
  RelayScopeError,
  readReference,
  renameByPlace,
  type SceneFile,
  type Tensor,
} from "relayscope";
import { inputsHeldBy } from "../../common/reference-inputs.js";
import type { SceneRequest, Survey } from "../arrivals/calls.js";
import { contentsOf } from "./blobs.js";

const readerOf = (files: Map<string, Blob>) => async (file: SceneFile) => {
  const blob = files.get(file.sha256);
  if (!blob) throw new RelayScopeError("file", `${file.name} is missing`);
  return contentsOf(blob, file.name, files);
};

export const bindRequested = ({ scene, files }: SceneRequest) => bindScene(scene, readerOf(files));

/** The run, or the comparison, will say what is wrong. */
function passOver(error: unknown): undefined {
  if (!(error instanceof RelayScopeError)) throw error;
}

/** The files that the scene's model keeps its tensors in. */
export async function externalData({ scene: { model }, files }: SceneRequest): Promise<string[]> {
  if (typeof model === "string") return [];
  return (await readerOf(files)(model).then(listExternalData).catch(passOver)) ?? [];
}

/** Nothing, if the model does not load. */
export async function survey(request: SceneRequest): Promise<Survey | undefined> {
  const bound = await bindRequested(request).catch(passOver);
  if (!bound) return undefined;
  const { model } = bound;
  try {
    const outputs = model.outputs.map(({ name }) => name);
    return {
      inputs: [...model.inputs],
      held: model.parameters.filter(({ bound }) => bound),
      outputs,
      nodes: new Set([
        "output",
        ...outputs,
        ...model.layers.flatMap(({ scope }) => scope ?? []),
        ...model.nodes.flatMap(({ name, aliases }) => [name, ...aliases]),
      ]),
    };
  } finally {
    model.dispose();
  }
}

/** What the scene's reference holds for parameters that have no value. */
export async function referenceInputs({ scene, files }: SceneRequest): Promise<Record<string, Tensor>> {
  const read = readerOf(files);
  const bound = await bindScene(scene, read).catch(passOver);
  try {
    if (!bound || bound.model.inputs.length === 0) return {};
    const sources = await Promise.all((scene.reference?.files ?? []).map(async (one) => [one.name, await read(one)]));
    const reference = await readReference(Object.fromEntries(sources)).catch(passOver);
    return reference ? inputsHeldBy(reference, bound.model, scene.inputs, renameByPlace(reference, bound.model)) : {};
  } finally {
    bound?.model.dispose();
  }
}
