// Reads the files that a command line names as those of a scene.

import { basename } from "node:path";
import {
  findExternalData,
  listExternalData,
  listReferenceFiles,
  type Reference,
  readReference,
  type Scene,
  type SceneFile,
  type SceneReference,
  sha256Of,
} from "relayscope";
import { isReferenceFile, textOf } from "../common/basics.js";
import { type Arguments, CommandError } from "./command.js";
import { blaming } from "./diagnostics.js";
import { nameOf, readBytes } from "./files.js";
import { type ReadParams, readParams } from "./model.js";
import { findReference, openSecondModel } from "./reference.js";

/** Longer text, which is mostly constants, is treated as a file. */
const mostText = 2 ** 20;

async function readSceneFile(path: string, known: { name?: string; bytes?: Uint8Array } = {}): Promise<SceneFile> {
  const { name = basename(path), bytes = await readBytes(path) } = known;
  return { name, size: bytes.length, sha256: await sha256Of(bytes), bytes };
}

/** A file of values, which are converted to their parameters' types. */
export async function readValuesFile(path: string, bytes?: Uint8Array): Promise<SceneFile> {
  return { ...(await readSceneFile(path, { bytes })), convert: true };
}

export const valuesFilesOf = (params: ReadParams[]): Promise<SceneFile[]> =>
  Promise.all(params.map(({ path, source }) => readValuesFile(path, source instanceof URL ? undefined : source)));

/** With ONNX's external data. */
export async function readSceneModel(path: string, bytes: Uint8Array): Promise<Pick<Scene, "model" | "files">> {
  const text = bytes.length > mostText ? undefined : textOf(bytes);
  if (text !== undefined) return { model: text, files: [] };
  const files: SceneFile[] = [];
  await blaming(nameOf(path), async () => {
    for (const name of path === "-" ? [] : await listExternalData(bytes)) {
      const found = await findExternalData(path, name);
      if (found !== undefined) files.push(await readSceneFile(found, { name }));
    }
  });
  return { model: await readSceneFile(path, { name: path === "-" ? "model" : basename(path), bytes }), files };
}

/** What `--reference` and `--other-params` give. */
export async function readSceneReference(args: Arguments): Promise<Pick<SceneReference, "model" | "files">> {
  const paths = args.all("reference");
  const found = await findReference(paths, args);
  if (found.kind === "model") {
    const { model, files } = await readSceneModel(paths[0], found.bytes);
    const params = await readParams(args.all("other-params"));
    if (params.length > 0) (await openSecondModel(paths[0], found.bytes, params, args)).model.dispose();
    return { model, files: [...files, ...(await valuesFilesOf(params))] };
  }
  if (found.kind === "tensors") return { files: [await readSceneFile(paths[0], found)] };
  const files: SceneFile[] = [];
  for (const [name, path] of Object.entries(await listReferenceFiles(paths))) {
    // What else lies in the folder is not the reader's to see.
    if (isReferenceFile(name) || /\.json$/i.test(name)) files.push(await readSceneFile(path, { name }));
  }
  if (files.length === 0) throw new CommandError(`there are no tensors to compare with in ${paths.join(", ")}`, "file");
  const reference = await readCarriedReference(files);
  const ignored = new Set(reference.kind === "files" ? reference.ignored : []);
  // A dump has its own files, whatever tables lie beside it.
  const isWanted = ({ name }: SceneFile) =>
    reference.kind === "dump" ? isReferenceFile(name) && !/\.(pb|csv|tsv)$/i.test(name) : !ignored.has(name);
  return { files: files.filter(isWanted) };
}

export const readCarriedReference = (files: SceneFile[]): Promise<Reference> =>
  readReference(Object.fromEntries(files.map(({ name, bytes }) => [name, bytes as Uint8Array])));
