// The files of a reference that were compared, and of each the tensors that were.

import { dumpFiles } from "../../api/compare/dump.js";
import { namesOf } from "../../api/compare/files.js";
import { readReference } from "../../api/compare/reference.js";
import type { Comparison, TensorFiles } from "../../api/compare/types.js";
import { readContents } from "../../api/files/contents.js";
import { baseName, RAW, SINGLE, stemOf } from "../../api/files/endings.js";
import type { Model } from "../../api/model.js";
import { parameterNames } from "../../api/parameter-names.js";
import type { SceneFile, SceneReference } from "../../api/scene.js";
import { listSome } from "../../api/words.js";
import { type Sifting, withOnly } from "./sifting.js";

export type Leftovers = Pick<Comparison, "unmatched" | "ambiguous"> & Partial<Pick<Comparison, "auxiliary">>;

const keysOf = ({ tensors, headerless }: TensorFiles) => [...Object.keys(tensors), ...Object.keys(headerless)];

/** A tensor goes by its file's path, so a folder that the model's names have stays, with all that follows it. */
function folderDropper(model: Model): (path: string) => string {
  const names = [...parameterNames(model), ...model.nodes.flatMap(({ name, aliases }) => [name, ...aliases])];
  const simplified = (text: string) => `/${text.replace(/%2f|[^\p{L}\p{N}]+/giu, "/")}/`;
  const known = names.map(simplified).join("\n");
  return (path) => {
    const parts = path.split(/[/\\]/);
    const first = parts.findIndex((part, index) => index === parts.length - 1 || known.includes(simplified(part)));
    return parts.slice(first).join("/");
  };
}

interface Compared {
  file: SceneFile;
  contents: TensorFiles;
  keys: string[];
}

/** Whether the tensor has no name but its file's. */
const isPathOf = ({ name }: SceneFile, key: string) => name === key || stemOf(name) === key;

/** If dropping folders would make two files or tensors alike, each file gets a number for its folder. */
function withoutFolders(compared: Compared[], model: Model): Map<string, string> {
  const drop = folderDropper(model);
  const stems = compared.map(({ file }) => stemOf(drop(file.name)));
  const inner = compared.flatMap(({ file, keys }) => keys.filter((key) => !isPathOf(file, key)));
  const clashes = new Set([...stems, ...inner]).size < stems.length + inner.length;
  const shorten = (name: string, index: number) =>
    clashes && drop(name) !== name ? `${index + 1}/${drop(name)}` : drop(name);
  return new Map(compared.map(({ file: { name } }, index) => [name, shorten(name, index)]));
}

export async function usedReference(
  reference: SceneReference,
  { unmatched, ambiguous, auxiliary = [] }: Leftovers,
  model: Model,
  sifting: Sifting,
): Promise<SceneReference> {
  if (reference.files.length === 0) return { ...reference, rename: {} };
  const sources: Record<string, Uint8Array> = {};
  for (const file of reference.files) sources[file.name] = await sifting.read(file);
  const whole = await readReference(sources);
  const stray = new Set(unmatched);
  // These belong to the model's nodes, and the reader may settle which.
  for (const { key } of ambiguous) stray.delete(key);
  // These tell where other hooks belong.
  for (const key of auxiliary) stray.delete(key);
  const leave = ({ name }: SceneFile) => sifting.leave(`the reference's ${name}`, "nothing in it was compared");

  if (whole.kind === "dump") {
    const own = dumpFiles(sources);
    reference.files.filter(({ name }) => !own.includes(name)).forEach(leave);
    const files = reference.files.filter(({ name }) => own.includes(name));
    const names = new Set(whole.nodes.flatMap(({ name, outputs }) => [name, ...outputs.map(({ key }) => key)]));
    const rename = Object.fromEntries(Object.entries(reference.rename).filter(([key]) => names.has(key)));
    return { ...reference, files: files.map((file) => ({ ...file, name: baseName(file.name) })), rename };
  }

  const read = new Set(namesOf(sources));
  for (const name of whole.ignored) read.delete(name);
  const compared: Compared[] = [];
  for (const file of reference.files) {
    const alone = () => (read.size === 1 ? whole : readReference({ [file.name]: sources[file.name] }));
    const contents = read.has(file.name) ? ((await alone()) as TensorFiles) : undefined;
    const keys = contents ? keysOf(contents).filter((key) => !stray.has(key)) : [];
    if (contents && keys.length > 0) compared.push({ file, contents, keys });
    else leave(file);
  }

  const names = withoutFolders(compared, model);
  const files: SceneFile[] = [];
  const rename = new Map<string, string>();
  for (const { file, contents, keys } of compared) {
    const name = names.get(file.name) as string;
    const others = keysOf(contents).filter((key) => stray.has(key));
    // It may also hold strings, which a reference passes over.
    const isArray = SINGLE.test(file.name) || RAW.test(file.name);
    const held = isArray ? undefined : await readContents(sources[file.name]);
    others.push(...(held?.skipped ?? []));
    if (held?.hasOtherRuns) others.push("the other runs");
    if (held && others.length > 0) {
      sifting.leave(`${listSome(others, 4)} in the reference's ${name}`, "only the rest was compared");
      files.push(
        await withOnly(
          { ...file, name },
          held.entries.filter(({ key }) => !stray.has(key)),
        ),
      );
    } else files.push({ ...file, name });
    for (const key of keys) {
      // A pair may leave out the key's leading folders.
      const readings = key.split("/").map((_, index, parts) => parts.slice(index).join("/"));
      const paired = readings.find((reading) => Object.hasOwn(reference.rename, reading));
      const shortened = isPathOf(file, key) ? name.slice(0, name.length - (file.name.length - key.length)) : key;
      if (paired !== undefined) rename.set(shortened, reference.rename[paired]);
    }
  }
  return { ...reference, files, rename: Object.fromEntries(rename) };
}
