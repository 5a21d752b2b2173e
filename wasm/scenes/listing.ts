// All the files of a scene, wherever in it they are.

import type { Scene, SceneFile, SceneReference } from "../api/scene.js";

type Holder = Pick<SceneReference, "model" | "files"> & Pick<Scene, "reference">;
type Change = (file: SceneFile) => SceneFile | Promise<SceneFile>;

/** Of a scene or a reference: the model's file if it has one, the others, and then those of its reference. */
export function filesOf({ model, files, reference }: Holder): SceneFile[] {
  return [...(typeof model === "object" ? [model] : []), ...files, ...(reference ? filesOf(reference) : [])];
}

/** The scene with each of its files changed, one after another. */
export async function mapFiles<T extends Holder>(scene: T, change: Change): Promise<T> {
  const changed = { ...scene, files: [] as SceneFile[] };
  if (typeof scene.model === "object") changed.model = await change(scene.model);
  for (const file of scene.files) changed.files.push(await change(file));
  if (scene.reference) changed.reference = await mapFiles(scene.reference, change);
  return changed;
}
