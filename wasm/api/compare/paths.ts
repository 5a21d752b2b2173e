// Reading a reference from paths, in Node.

import { readdir, stat } from "node:fs/promises";
import { basename, join, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { checkString, listOf } from "../checks.js";
import { messageOf, RelayScopeError } from "../errors.js";
import { describeFolder, isCoreMlFolder } from "../files/folders.js";
import { readReference } from "./reference.js";
import type { Reference } from "./types.js";

const isFolder = (path: string) =>
  stat(path).then(
    (status) => status.isDirectory(),
    () => false,
  );

async function filesIn(folder: string): Promise<[string, string][]> {
  if (isCoreMlFolder(folder)) throw new RelayScopeError("file", `cannot read ${folder}: ${describeFolder(folder)}`);
  const names = await readdir(folder, { recursive: true }).catch((cause) => {
    throw new RelayScopeError("file", `cannot read ${folder}: ${messageOf(cause)}`, { cause });
  });
  const files: [string, string][] = [];
  for (const name of names.sort()) {
    if (!(await isFolder(join(folder, name)))) files.push([name.replaceAll(sep, "/"), join(folder, name)]);
  }
  return files;
}

/** The files at these paths, with those in and below folders: from the name that `readReference` takes to the path. */
export async function listReferenceFiles(
  paths: string | URL | readonly (string | URL)[],
): Promise<Record<string, string>> {
  const files = new Map<string, string>();
  for (const given of listOf(paths)) {
    const path =
      given instanceof URL && given.protocol === "file:" ? fileURLToPath(given) : checkString(given, "the path");
    for (const [name, found] of (await isFolder(path)) ? await filesIn(path) : [[basename(path), path]]) {
      if (files.has(name))
        throw new RelayScopeError("file", `${files.get(name)} and ${found} have the same name; give only one of them`);
      files.set(name, found);
    }
  }
  return Object.fromEntries(files);
}

/** As `readReference`, from files and folders. */
export async function readReferencePath(paths: string | URL | readonly (string | URL)[]): Promise<Reference> {
  const files = Object.entries(await listReferenceFiles(paths));
  return readReference(Object.fromEntries(files.map(([name, path]) => [name, pathToFileURL(path)])));
}
