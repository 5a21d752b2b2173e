// Loading a scene's model, and binding its tensor files to it.

import { RelayScopeError } from "../errors.js";
import { listExternalData, load } from "../load.js";
import type { Model } from "../model.js";
import { readTensor, readTensors } from "../tensor-files.js";
import type { DType, Tensor } from "../types.js";
import type { Scene, SceneFile } from "./scene.js";

/** Gives the bytes of a file that a scene does not carry. */
export type SceneFileReader = (file: SceneFile) => Promise<Uint8Array>;

/** One tensor of one of a scene's files. */
export interface FileEntry {
  file: string;
  key: string;
  dtype: DType;
  shape: number[];
}

export interface BoundScene {
  model: Model;
  /** Which tensor each parameter took. */
  bindings: (FileEntry & { parameter: string })[];
  /** The tensors that none took, which `rename` (or for a `.npy` file its `parameter`) can place. */
  unused: FileEntry[];
  /** Why a file bound nothing. The scene runs without it, so these must be shown. */
  problems: { file: string; message: string }[];
}

const ARRAY_NAME = /^(.*)\.npy$/i;

/** A `.npy` file is for the parameter that it names or is named after, or else for the only one without a value. */
function keyOfArray({ inputs, params }: Model, file: SceneFile, stem: string): string {
  return file.parameter ?? (inputs.length === 1 && !Object.hasOwn(params, stem) ? inputs[0].name : stem);
}

async function bindFile(
  bound: BoundScene,
  file: SceneFile,
  bytes: Uint8Array,
  renaming: Scene["rename"],
): Promise<void> {
  const stem = ARRAY_NAME.exec(file.name)?.[1];
  let record: Record<string, Tensor> = {};
  let matches: Record<string, string | null> = {};
  try {
    record =
      stem === undefined
        ? await readTensors(bytes)
        : { [keyOfArray(bound.model, file, stem)]: await readTensor(bytes) };
    if (Object.keys(record).length === 0) throw new RelayScopeError("file", "the file holds no tensors");
    const rename = Object.fromEntries(Object.entries(renaming).filter(([key]) => Object.hasOwn(record, key)));
    const before = bound.model;
    bound.model = before.bind(record, { rename });
    matches = before.match(record, { rename });
    before.dispose();
  } catch (error) {
    if (!(error instanceof RelayScopeError) || error.code === "memory") throw error;
    bound.problems.push({ file: file.name, message: error.reason });
  }
  for (const [key, { dtype, shape }] of Object.entries(record)) {
    const entry = { file: file.name, key, dtype, shape };
    const parameter = Object.hasOwn(matches, key) ? matches[key] : null;
    if (parameter === null) bound.unused.push(entry);
    else
      bound.bindings = [
        ...bound.bindings.filter((earlier) => earlier.parameter !== parameter),
        { ...entry, parameter },
      ];
  }
}

export async function bindScene(scene: Scene, readFile: SceneFileReader): Promise<BoundScene> {
  const read = async (file: SceneFile) => file.bytes ?? readFile(file);
  const source = typeof scene.model === "string" ? scene.model : await read(scene.model);
  const externalData = new Map<string, Uint8Array>();
  const toBind = new Set(scene.files);
  for (const location of typeof source === "string" || toBind.size === 0 ? [] : await listExternalData(source)) {
    // A page is not told which folder a file came from.
    const file = scene.files.find(({ name }) => name === location || name === location.split("/").at(-1));
    if (!file) continue;
    externalData.set(location, await read(file));
    toBind.delete(file);
  }
  const model = await load(source, {
    externalData: Object.fromEntries(externalData),
    module: scene.module,
    tvm: scene.tvm,
  });
  const bound: BoundScene = { model, bindings: [], unused: [], problems: [] };
  try {
    // Named tensors come first, so that an array can be known as the one input left.
    const isArray = (file: SceneFile) => Number(ARRAY_NAME.test(file.name));
    for (const file of [...toBind].sort((a, b) => isArray(a) - isArray(b)))
      await bindFile(bound, file, await read(file), scene.rename);
    return bound;
  } catch (error) {
    bound.model.dispose();
    throw error;
  }
}
