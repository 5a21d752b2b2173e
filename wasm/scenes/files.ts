// Loading a scene's model, and binding its tensor files to it.

import { listExternalData, load } from "../api/load.js";
import type { Model } from "../api/model.js";
import type { Scene, SceneFile } from "../api/scene.js";
import type { DType } from "../api/types.js";
import { bindSceneFiles } from "./bind-files.js";
import type { Misfit } from "./misfits.js";

/** Gives the bytes of a file that a scene does not carry. */
export type SceneFileReader = (file: SceneFile) => Promise<Uint8Array>;

/** One tensor of one of a scene's files. */
export interface FileEntry {
  file: string;
  /** Its place among the scene's files, two of which may have one name. */
  fileIndex: number;
  key: string;
  dtype: DType;
  shape: number[];
  /** Whether its file is of a format that holds just one tensor. */
  isSingle?: boolean;
}

export interface BoundScene {
  model: Model;
  /** Which tensor each parameter took. */
  bindings: (FileEntry & { parameter: string })[];
  /** The tensors that none took, which `rename` (or for a file of one tensor its `parameter`) can place. */
  unused: FileEntry[];
  /** Why a file bound nothing. The scene runs without it, so these must be shown. */
  problems: { file: string; message: string }[];
  /** The tensors that name a parameter and do not fit it. The rest of their files is bound. */
  misfits: Misfit[];
}

/** The file for each location that an ONNX model names, where the scene has one. */
export async function externalFilesOf(
  { files }: Pick<Scene, "files">,
  source: string | Uint8Array,
): Promise<Map<string, SceneFile>> {
  const found = new Map<string, SceneFile>();
  for (const location of typeof source === "string" || files.length === 0 ? [] : await listExternalData(source)) {
    // A page is not told which folder a file came from.
    const file = files.find(({ name }) => name === location || name === location.split("/").at(-1));
    if (file) found.set(location, file);
  }
  return found;
}

export async function bindScene(scene: Scene, readFile: SceneFileReader): Promise<BoundScene> {
  const read = async (file: SceneFile) => file.bytes ?? readFile(file);
  const source = typeof scene.model === "string" ? scene.model : await read(scene.model);
  const externalData = new Map<string, Uint8Array>();
  const toBind = new Set(scene.files);
  for (const [location, file] of await externalFilesOf(scene, source)) {
    externalData.set(location, await read(file));
    toBind.delete(file);
  }
  const model = await load(source, {
    externalData: Object.fromEntries(externalData),
    module: scene.module,
    tvm: scene.tvm,
  });
  const bound: BoundScene = { model, bindings: [], unused: [], problems: [], misfits: [] };
  try {
    await bindSceneFiles(bound, [...toBind], read, scene);
    return bound;
  } catch (error) {
    bound.model.dispose();
    throw error;
  }
}
