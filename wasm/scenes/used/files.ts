// The files that give a model its values, and of each the tensors that it gives.

import { POSITIONAL, parametersNamed } from "../../api/binding/placing.js";
import { ARRAYS, sizeOf } from "../../api/dtypes.js";
import { readContents } from "../../api/files/contents.js";
import { baseName } from "../../api/files/endings.js";
import type { Model } from "../../api/model.js";
import type { Scene, SceneFile } from "../../api/scene.js";
import { listSome } from "../../api/words.js";
import type { BoundScene, FileEntry } from "../bound.js";
import { externalFilesOf } from "../files.js";
import { type Sifting, withOnly } from "./sifting.js";

type Side = Pick<Scene, "model" | "files" | "rename">;

/** A tensor that the run takes, or that stops it by not fitting. Of the latter only the names are known. */
export type Taken = Pick<FileEntry, "fileIndex" | "key"> & Partial<FileEntry> & { parameter: string };

/** A page is not told a file's folder, but the model's own name for its data is no secret. */
async function externalData(side: Side, { open }: Sifting): Promise<Map<SceneFile, SceneFile>> {
  if (typeof side.model === "string" || side.files.length === 0) return new Map();
  const found = await externalFilesOf(side, await open(side.model)).catch(() => new Map<string, SceneFile>());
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

/** The file with just these entries, of which it has at least one. */
async function withEntries(file: SceneFile, entries: Taken[], { rename }: Side, sifting: Sifting): Promise<SceneFile> {
  const named = { ...file, name: baseName(file.name) };
  // An array may have gone to the only parameter left, which it need not be without the other files.
  const nameOf = ({ key, parameter }: Taken) =>
    file.convert && POSITIONAL.test(key) && !Object.hasOwn(rename, parameter) ? parameter : key;
  const pinned = { ...named, parameter: file.parameter ?? nameOf(entries[0]) };
  if (entries[0].isSingle) return pinned;
  const size = entries.reduce((sum, entry) => sum + bytesTakenBy(entry), 0);
  if (Math.min(size, file.size) > sifting.largest) return named;

  const { entries: all, skipped, isSingle, hasOtherRuns } = await readContents(await sifting.read(file), file.name);
  if (isSingle || (all.length + skipped.length === 1 && nameOf(entries[0]) !== entries[0].key)) return pinned;
  // A file that is given for one parameter may hold its only tensor under any name.
  const taken = new Map(entries.map((entry) => [all.length === 1 ? all[0].key : entry.key, entry]));
  for (const { key } of all.filter((entry) => POSITIONAL.test(entry.key)))
    sifting.place(key, file.convert ? (taken.get(key)?.parameter ?? "") : undefined);
  const others = [...all.flatMap(({ key }) => (taken.has(key) ? [] : key)), ...skipped];
  if (hasOtherRuns) others.push("the other runs");
  if (others.length === 0) return named;
  sifting.leave(`${listSome(others, 4)} in ${named.name}`, "the run uses only the rest of that file");
  const kept = all.flatMap((entry) => {
    const use = taken.get(entry.key);
    return use ? { ...entry, key: nameOf(use) } : [];
  });
  return withOnly(named, kept);
}

/** The files that hold what is `taken`, and ONNX's external data. */
export async function usedFiles(side: Side, bound: BoundScene | undefined, taken: Taken[], sifting: Sifting) {
  const external = await externalData(side, sifting);
  const files: SceneFile[] = [];
  for (const file of side.files.filter((one) => !external.has(one))) {
    const entries = taken.filter(({ fileIndex }) => side.files[fileIndex] === file);
    if (entries.length > 0) files.push(await withEntries(file, entries, side, sifting));
    else sifting.leave(file.name, whyUnused(file, bound));
  }
  return [...external.values(), ...files];
}

/** A pair also counts if it keeps a tensor from the parameter of its own name, in a file that goes whole. */
export function usedRenames(rename: Scene["rename"], keys: Set<string>, { owned }: Model): Scene["rename"] {
  const isParameter = (name: string) => parametersNamed(owned, [name])[0] !== null;
  const counts = ([key, target]: [string, string]) =>
    (target === "" || isParameter(target)) && (keys.has(key) || isParameter(key) || POSITIONAL.test(key));
  return Object.fromEntries(Object.entries(rename).filter(counts));
}
