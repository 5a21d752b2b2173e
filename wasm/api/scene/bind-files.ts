// Binds a scene's files. Nothing stops a scene: the page shows what is left over, and offers to place it.

import { type FileInputs, readInputs } from "../binding/inputs.js";
import { parametersNamed } from "../binding/placing.js";
import { bindOffer, matchesOf, offerRecord, settingsOf } from "../binding/records.js";
import { RelayScopeError } from "../errors.js";
import { readBinary } from "../files/contents.js";
import { Model } from "../model.js";
import { readTensor, readTensors } from "../tensor-files.js";
import type { Tensor } from "../types.js";
import type { BoundScene, SceneFileReader } from "./files.js";
import type { Scene, SceneFile } from "./scene.js";

const NPY = /\.npy$/i;

/** Thrown to put off a file of one tensor until the others have had their turn. */
const LATER = Symbol("later");

/** One tensor is for the parameter that its file is named after, or else for the only one without a value. */
function keyOfArray({ inputs, params }: Model, file: SceneFile): string {
  const stem = file.name.replace(/\.\w+$/, "");
  return inputs.length === 1 && !Object.hasOwn(params, stem) ? inputs[0].name : stem;
}

/** Without `convert`, a scene ran without these forms of file, and must give what it gave. */
async function readPlainTensors({ owned }: Model, bytes: Uint8Array): Promise<Record<string, Tensor>> {
  const contents = readBinary(owned.engine, bytes);
  if (!contents) return readTensors(bytes);
  const hasSpacedHeader = /^.{4}\0{4}\s/s.test(String.fromCharCode(...bytes.subarray(0, 9)));
  if (contents.isSingle || contents.skipped.length > 0 || hasSpacedHeader)
    throw new RelayScopeError("file", "it could not be read when this was saved; add the file again to use it");
  return Object.fromEntries(contents.entries.map(({ key, read }) => [key, read(undefined)]));
}

interface Turn {
  file: SceneFile;
  bytes: Uint8Array;
  rename: Scene["rename"];
  /** Whether the files of named tensors are done. */
  isLate: boolean;
}

async function readFile(model: Model, { file, bytes, rename, isLate }: Turn): Promise<FileInputs> {
  const { name, parameter } = file;
  const choose = () => {
    if (!isLate) throw LATER;
    return keyOfArray(model, file);
  };
  if (file.convert) {
    // The other pairs are for the model on the other side of a comparison.
    const ports = parametersNamed(model.owned, Object.values(rename));
    const own = Object.entries(rename).filter(([, target], index) => target === "" || ports[index]);
    return readInputs(model, bytes, { name, parameter, rename: Object.fromEntries(own), choose });
  }
  const isSingle = NPY.test(name);
  const tensors = isSingle
    ? { [parameter ?? choose()]: await readTensor(bytes) }
    : await readPlainTensors(model, bytes);
  if (Object.keys(tensors).length === 0) throw new RelayScopeError("file", "the file holds no tensors");
  const own = Object.entries(rename).filter(([key]) => Object.hasOwn(tensors, key));
  return { tensors, rename: Object.fromEntries(own), isSingle, warnings: [] };
}

async function bindFile(bound: BoundScene, turn: Turn): Promise<void> {
  const { file } = turn;
  const before = bound.model;
  let read: FileInputs | undefined;
  let matches: Record<string, string | null> = {};
  try {
    read = await readFile(before, turn);
    const settings = { ...settingsOf({ rename: read.rename, allowUnused: true }), exact: !file.convert };
    const assumed = read.warnings.map((warning) => `${file.name}: ${warning}`);
    const remarks = { ...before.remarks, notes: [...before.remarks.notes, ...assumed] };
    const { engine } = before.owned;
    const given = Object.entries(read.tensors);
    matches = engine.holding((hold) => {
      const offer = offerRecord(before.owned, given, settings, hold);
      bound.model = new Model(engine, ...bindOffer(before.owned, remarks, offer, settings));
      return matchesOf(offer);
    });
    before.dispose();
  } catch (error) {
    if (!(error instanceof RelayScopeError) || error.code === "memory") throw error;
    bound.problems.push({ file: file.name, message: error.reason });
  }
  const taken = new Set(Object.values(matches));
  bound.bindings = bound.bindings.filter((earlier) => !taken.has(earlier.parameter));
  for (const [key, { dtype, shape }] of Object.entries(read?.tensors ?? {})) {
    const entry = { file: file.name, key, dtype, shape, isSingle: read?.isSingle };
    const parameter = Object.hasOwn(matches, key) ? matches[key] : null;
    if (parameter === null) bound.unused.push(entry);
    else bound.bindings.push({ ...entry, parameter });
  }
}

/** Named tensors come first, so that an array can be known as the one input left. */
export async function bindSceneFiles(
  bound: BoundScene,
  files: SceneFile[],
  read: SceneFileReader,
  rename: Scene["rename"],
) {
  const late = new Set(files.filter(({ name, parameter, convert }) => NPY.test(name) || (convert && parameter)));
  for (const file of files.filter((one) => !late.has(one))) {
    try {
      await bindFile(bound, { file, bytes: await read(file), rename, isLate: false });
    } catch (error) {
      if (error !== LATER) throw error;
      late.add(file);
    }
  }
  for (const file of files.filter((one) => late.has(one)))
    await bindFile(bound, { file, bytes: await read(file), rename, isLate: true });
}
