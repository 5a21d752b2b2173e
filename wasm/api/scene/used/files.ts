// The files that give a model its values, and of each the tensors that it gives.

import { parametersNamed } from "../../binding/placing.js";
import { ARRAYS, sizeOf } from "../../dtypes.js";
import { type Entry, readContents } from "../../files/contents.js";
import type { Model } from "../../model.js";
import type { Tensor } from "../../types.js";
import { listSome } from "../../words.js";
import { type BoundScene, externalFilesOf, type FileEntry } from "../files.js";
import type { Scene, SceneFile } from "../scene.js";
import { baseName, type Sifting, withTensors } from "./sifting.js";

type Side = Pick<Scene, "model" | "files" | "rename">;

/** A tensor that the run takes, or that stops it by not fitting. Of the latter only the names are known. */
export type Taken = Pick<FileEntry, "file" | "key"> & Partial<FileEntry> & { parameter: string };

/** A page is not told a file's folder, but the model's own name for its data is no secret. */
async function externalData(side: Side, { read }: Sifting): Promise<Map<SceneFile, SceneFile>> {
  if (typeof side.model === "string" || side.files.length === 0) return new Map();
  const found = await externalFilesOf(side, await read(side.model)).catch(() => new Map<string, SceneFile>());
  const named = (location: string, { name }: SceneFile) => (location.endsWith(name) ? name : location);
  return new Map([...found].map(([location, file]) => [file, { ...file, name: named(location, file) }]));
}

function whyUnused({ name }: SceneFile, bound: BoundScene | undefined): string {
  if (!bound) return "the model does not load";
  const isOfIt = ({ file }: { file: string }) => file === name;
  const matchesNothing = !bound.bindings.some(isOfIt) && [...bound.problems, ...bound.unused].some(isOfIt);
  return matchesNothing ? "no parameter takes anything from it" : "other values take its place";
}

const bytesTakenBy = ({ dtype, shape }: Taken) =>
  dtype && shape ? sizeOf(shape) * ARRAYS[dtype].BYTES_PER_ELEMENT : 0;

/** Text is read in its parameter's type, unless it does not fit that. */
function tensorOf({ read }: Entry, { parameter, dtype }: Taken, { owned }: Model): Tensor {
  return read((dtype && parametersNamed(owned, [parameter])[0]) ?? undefined);
}

/** The file with just these entries, of which it has at least one. */
async function withEntries(file: SceneFile, entries: Taken[], model: Model, sifting: Sifting): Promise<SceneFile> {
  const named = { ...file, name: baseName(file.name) };
  // An array may have gone to the only parameter left, which it need not be without the other files.
  const pinned = { ...named, parameter: file.parameter ?? entries[0].key };
  if (entries[0].isSingle) return pinned;
  const size = entries.reduce((sum, entry) => sum + bytesTakenBy(entry), 0);
  if (Math.min(size, file.size) > sifting.largest) return named;

  const { entries: all, skipped, isSingle } = await readContents(await sifting.read(file), file.name);
  if (isSingle) return pinned;
  // A file that is given for one parameter may hold its only tensor under any name.
  const taken = new Map(entries.map((entry) => [all.length === 1 ? all[0].key : entry.key, entry]));
  const others = [...all.flatMap(({ key }) => (taken.has(key) ? [] : key)), ...skipped];
  if (others.length === 0) return named;
  sifting.leave(`${listSome(others, 4)} in ${named.name}`, "the run uses only the rest of that file");
  const tensors = all.flatMap((entry) => {
    const use = taken.get(entry.key);
    return use ? [[entry.key, tensorOf(entry, use, model)] as const] : [];
  });
  return withTensors(named, Object.fromEntries(tensors));
}

/** Entries know their file by its name alone, which two files may share. */
async function entriesOf(file: SceneFile, unclaimed: Set<Taken>, { files }: Side, sifting: Sifting) {
  const named = [...unclaimed].filter((entry) => entry.file === file.name);
  if (named.length === 0 || files.every((other) => other === file || other.name !== file.name)) return named;
  if (file.parameter !== undefined) return named.filter(({ key }) => key === file.parameter);
  const contents = await readContents(await sifting.read(file), file.name).catch(() => undefined);
  if (contents?.isSingle) return named.filter(({ isSingle }) => isSingle !== false).slice(-1);
  const keys = new Set(contents?.entries.map(({ key }) => key));
  return named.filter(({ key, isSingle }) => !isSingle && keys.has(key));
}

/** The files that hold what is `taken`, and ONNX's external data. */
export async function usedFiles(side: Side, bound: BoundScene | undefined, taken: Taken[], sifting: Sifting) {
  const external = await externalData(side, sifting);
  const unclaimed = new Set(taken);
  const files: SceneFile[] = [];
  // Of two files, the later one wins.
  for (const file of side.files.filter((one) => !external.has(one)).reverse()) {
    const entries = await entriesOf(file, unclaimed, side, sifting);
    for (const entry of entries) unclaimed.delete(entry);
    if (bound && entries.length > 0) files.unshift(await withEntries(file, entries, bound.model, sifting));
    else sifting.leave(file.name, whyUnused(file, bound));
  }
  return [...external.values(), ...files];
}

/** A pair also counts if it keeps a tensor from the parameter of its own name, in a file that goes whole. */
export function usedRenames(rename: Scene["rename"], keys: Set<string>, { owned }: Model): Scene["rename"] {
  const isParameter = (name: string) => parametersNamed(owned, [name])[0] !== null;
  const counts = ([key, target]: [string, string]) =>
    (target === "" || isParameter(target)) && (keys.has(key) || isParameter(key) || /^arr_\d+$/.test(key));
  return Object.fromEntries(Object.entries(rename).filter(counts));
}
