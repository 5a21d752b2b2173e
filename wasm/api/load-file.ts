// Loading a model from paths, in Node.

import { realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { withParams } from "./binding/files.js";
import { checkOptions, describe, entriesOf, listOf, refuse } from "./checks.js";
import { RelayScopeError } from "./errors.js";
import { openPath } from "./files/disk.js";
import { withOpenFiles } from "./files/opening.js";
import { loadOpened } from "./load.js";
import type { Model } from "./model.js";
import type { BinarySource, LoadOptions, TensorRecord } from "./types.js";

export interface LoadFileOptions extends Omit<LoadOptions, "params" | "externalData"> {
  params?: string | TensorRecord | BinarySource | readonly (string | TensorRecord | BinarySource)[];
  /** What is not given here is looked for beside the model. */
  externalData?: Readonly<Record<string, string | BinarySource>>;
}

function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** The real path of a model's external file, or nothing if it is missing. A model must not read its user's other files. */
export async function findExternalData(model: string, location: string): Promise<string | undefined> {
  const folder = dirname(resolve(model));
  const named = resolve(folder, location);
  const outside = new RelayScopeError(
    "file",
    `the external data ${describe(location)} lies outside the model's folder`,
  );
  if (!isWithin(folder, named)) throw outside;
  const real = await realpath(named).catch(() => undefined);
  if (real === undefined || isWithin(await realpath(folder), real)) return real;
  // In Hugging Face's cache, the model and its data are both links into one folder of blobs.
  const store = dirname(await realpath(model));
  if (basename(store) === "blobs" && dirname(real) === store) return real;
  throw outside;
}

/** As `load`, with paths for the model and its options. */
export async function loadFile(path: string | URL, options: LoadFileOptions = {}): Promise<Model> {
  checkOptions(options, ["params", "rename", "externalData", "shapes", "module", "tvm", "weightMemory"], "loadFile");
  if (typeof path !== "string" && !(path instanceof URL && path.protocol === "file:")) {
    refuse(
      `loadFile takes a path or a file: URL, but is given ${describe(path)}; load takes text, bytes and other URLs`,
    );
  }
  return withOpenFiles({ weightMemory: options.weightMemory }, async (files) => {
    const { engine } = files;
    const open = async <T>(source: string | T) =>
      typeof source === "string" ? files.adopt(source, () => openPath(source)) : source;
    const file = await files.openModel(await open(path));
    const external = new Map<string, unknown>(entriesOf(options.externalData, "externalData"));
    for (const location of engine.take(engine.native.externalFiles(file))) {
      if (external.has(location)) continue;
      const found = await findExternalData(typeof path === "string" ? path : fileURLToPath(path), location);
      if (found !== undefined) external.set(location, found);
    }
    for (const [location, source] of external) external.set(location, await open(source));
    const { params, rename } = options;
    const sources = await Promise.all(listOf(params).map(open));
    const model = await loadOpened(files, file, [...external], options);
    return withParams(model, files, { params: Array.isArray(params) ? sources : sources[0], rename }, listOf(params));
  });
}
