// The files that give a model its values, and of each the tensors that it gives.

import { readInputs } from "../../binding/inputs.js";
import { parametersNamed } from "../../binding/placing.js";
import { ARRAYS, sizeOf } from "../../dtypes.js";
import { readContents } from "../../files/contents.js";
import { listExternalData } from "../../load.js";
import type { Model } from "../../model.js";
import { listSome } from "../../words.js";
import type { BoundScene, FileEntry } from "../files.js";
import type { Scene, SceneFile } from "../scene.js";
import { baseName, type Sifting, withTensors } from "./sifting.js";

type Side = Pick<Scene, "model" | "files" | "rename">;

async function externalFilesOf({ files }: Side, source: Uint8Array): Promise<Map<string, SceneFile>> {
  const pairs = (await listExternalData(source)).flatMap((location) => {
    const file = files.find(({ name }) => name === location || name === location.split("/").at(-1));
    return file ? [[location, file] as const] : [];
  });
  return new Map(pairs);
}

/** A page is not told a file's folder, but the model's own name for its data is no secret. */
async function externalData(side: Side, { read }: Sifting): Promise<Map<SceneFile, SceneFile>> {
  if (typeof side.model === "string" || side.files.length === 0) return new Map();
  const found = await externalFilesOf(side, await read(side.model)).catch(() => new Map<string, SceneFile>());
  const named = (location: string, { name }: SceneFile) => (location.endsWith(name) ? name : location);
  return new Map([...found].map(([location, file]) => [file, { ...file, name: named(location, file) }]));
}

function whyUnused({ name }: SceneFile, bound: BoundScene | undefined): string {
  if (!bound) return "the model does not load";
  if (bound.problems.some(({ file }) => file === name)) return "it was refused";
  const isOverridden =
    bound.bindings.some(({ file }) => file === name) || !bound.unused.some(({ file }) => file === name);
  return isOverridden ? "other values take its place" : "no parameter takes anything from it";
}

/** The file with just these entries, of which it has at least one. */
async function withEntries(file: SceneFile, entries: FileEntry[], side: Side, model: Model, sifting: Sifting) {
  const named = { ...file, name: baseName(file.name) };
  // An array may have gone to the only parameter left, which it need not be without the other files.
  if (entries[0].isSingle) return { ...named, parameter: file.parameter ?? entries[0].key };
  const size = entries.reduce((sum, { dtype, shape }) => sum + sizeOf(shape) * ARRAYS[dtype].BYTES_PER_ELEMENT, 0);
  if (Math.min(size, file.size) > sifting.largest) return named;

  const bytes = await sifting.read(file);
  const { entries: all, skipped } = await readContents(bytes, file.name);
  const keys = new Set(entries.map(({ key }) => key));
  const others = [...(all.length > 1 ? all : []).flatMap(({ key }) => (keys.has(key) ? [] : key)), ...skipped];
  if (others.length === 0) return named;
  sifting.leave(`${listSome(others, 4)} in ${named.name}`, "the run uses only the rest of that file");
  const { tensors } = await readInputs(model, bytes, {
    name: file.name,
    parameter: file.parameter,
    rename: side.rename,
  });
  return withTensors(named, Object.fromEntries(Object.entries(tensors).filter(([key]) => keys.has(key))));
}

/** Entries know their file by its name alone, which two files may share. */
async function entriesOf(file: SceneFile, unclaimed: Set<FileEntry>, { files }: Side, sifting: Sifting) {
  const named = [...unclaimed].filter((entry) => entry.file === file.name);
  if (named.length === 0 || files.every((other) => other === file || other.name !== file.name)) return named;
  if (file.parameter !== undefined) return named.filter(({ key }) => key === file.parameter);
  const contents = await readContents(await sifting.read(file), file.name).catch(() => undefined);
  if (contents?.isSingle) return named.filter(({ isSingle }) => isSingle).slice(-1);
  const keys = new Set(contents?.entries.map(({ key }) => key));
  return named.filter(({ key, isSingle }) => !isSingle && keys.has(key));
}

/** `given` are the parameters whose values are typed. The result's `keys` are those of the tensors that are used. */
export async function usedFiles(side: Side, bound: BoundScene | undefined, given: Set<string>, sifting: Sifting) {
  const external = await externalData(side, sifting);
  const unclaimed = new Set<FileEntry>(bound?.bindings.filter(({ parameter }) => !given.has(parameter)));
  const keys = new Set([...unclaimed].map(({ key }) => key));
  const files: SceneFile[] = [];
  // Of two files, the later one wins.
  for (const file of side.files.filter((one) => !external.has(one)).reverse()) {
    const entries = await entriesOf(file, unclaimed, side, sifting);
    for (const entry of entries) unclaimed.delete(entry);
    if (bound && entries.length > 0) files.unshift(await withEntries(file, entries, side, bound.model, sifting));
    else sifting.leave(file.name, whyUnused(file, bound));
  }
  return { files: [...external.values(), ...files], keys };
}

/** A pair also counts if it keeps a tensor from the parameter of its own name, in a file that goes whole. */
export function usedRenames(rename: Scene["rename"], keys: Set<string>, { owned }: Model): Scene["rename"] {
  const isParameter = (name: string) => parametersNamed(owned, [name])[0] !== null;
  const counts = ([key, target]: [string, string]) =>
    (target === "" || isParameter(target)) && (keys.has(key) || isParameter(key) || /^arr_\d+$/.test(key));
  return Object.fromEntries(Object.entries(rename).filter(counts));
}
