// Loading a scene's model, and binding its tensor files to it.

import { type OpenFiles, withOpenFiles } from "../api/files/opening.js";
import { listExternalData, loadOpened } from "../api/load.js";
import type { Scene, SceneFile, SceneReference } from "../api/scene.js";
import { bytesOf } from "../api/sources.js";
import { bindSceneFiles } from "./bind-files.js";
import type { BoundScene, SceneFileReader } from "./bound.js";
import { oldTextOf } from "./old-text.js";

/** The file for each location that an ONNX model names, where the scene has one. */
export async function externalFilesOf(
  { files }: Pick<Scene, "files">,
  source: string | Uint8Array | Blob,
): Promise<Map<string, SceneFile>> {
  const found = new Map<string, SceneFile>();
  for (const location of typeof source === "string" || files.length === 0 ? [] : await listExternalData(source)) {
    // A page is not told which folder a file came from.
    const file = files.find(({ name }) => name === location || name === location.split("/").at(-1));
    if (file) found.set(location, file);
  }
  return found;
}

/** The scene of a reference's model. Weights that were stored without `convert` were never renamed. */
export function secondSceneOf(scene: Scene, model: Scene["model"], { tvm, files }: SceneReference): Scene {
  const rename = files.some(({ convert }) => convert) ? scene.rename : {};
  return { ...scene, model, module: undefined, tvm, files, rename };
}

export function bindScene(scene: Scene, readFile: SceneFileReader): Promise<BoundScene> {
  return withOpenFiles({}, (opened) => bindOpened(scene, readFile, opened));
}

async function bindOpened(scene: Scene, readFile: SceneFileReader, opened: OpenFiles): Promise<BoundScene> {
  const read = async (file: SceneFile) => file.bytes ?? readFile(file);
  const source = typeof scene.model === "string" ? scene.model : await read(scene.model);
  const externalData = new Map<string, Uint8Array | Blob>();
  const toBind = new Set(scene.files);
  for (const [location, file] of await externalFilesOf(scene, source)) {
    externalData.set(location, await read(file));
    toBind.delete(file);
  }
  const load = (file: unknown) => loadOpened(opened, file, [...externalData], scene);
  const model = await load(source).catch(async (error) => {
    // Only scenes of version 1 have "guess".
    if (scene.tvm !== "guess" || typeof source === "string" || error.code !== "file") throw error;
    return load(oldTextOf(await bytesOf(source, "the model"))).catch((later) =>
      Promise.reject(later.line ? later : error),
    );
  });
  const declaredInputs = model.inputs.map(({ name }) => name);
  const bound: BoundScene = { model, declaredInputs, bindings: [], unused: [], problems: [], misfits: [] };
  try {
    await bindSceneFiles(bound, [...toBind], { read, opened }, scene);
    return bound;
  } catch (error) {
    bound.model.dispose();
    throw error;
  }
}
