// Loading a model from paths, in Node.

import { channel } from "node:diagnostics_channel";
import { readFile, realpath } from "node:fs/promises";
import { basename, dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { withParams } from "./binding/files.js";
import { checkOptions, describe, entriesOf, listOf, refuse } from "./checks.js";
import { messageOf, RelayScopeError } from "./errors.js";
import { describeFolder } from "./files/folders.js";
import { currentEngine } from "./init.js";
import { listExternalData, load } from "./load.js";
import type { Model } from "./model.js";
import type { BinarySource, LoadOptions, TensorRecord } from "./types.js";

export interface LoadFileOptions extends Omit<LoadOptions, "params" | "externalData"> {
  params?: string | TensorRecord | BinarySource | readonly (string | TensorRecord | BinarySource)[];
  /** What is not given here is looked for beside the model. */
  externalData?: Readonly<Record<string, string | BinarySource>>;
}

const READ_FAILURES: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file",
  EACCES: "permission is denied",
  ERR_FS_FILE_TOO_LARGE: "it is larger than 2 GiB",
};

/** Tells the command of each file that is read, so that it never writes over one. */
const reads = channel("relayscope:read");

export async function readPath(path: string | URL): Promise<Uint8Array> {
  reads.publish(path);
  try {
    return await readFile(path);
  } catch (cause) {
    const { code = "" } = cause as NodeJS.ErrnoException;
    const reason = code === "EISDIR" ? describeFolder(path) : (READ_FAILURES[code] ?? messageOf(cause));
    throw new RelayScopeError("file", `cannot read ${path}: ${reason}`, { cause });
  }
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
  checkOptions(options, ["params", "rename", "externalData", "shapes", "module", "tvm"], "loadFile");
  if (typeof path !== "string" && !(path instanceof URL && path.protocol === "file:")) {
    refuse(
      `loadFile takes a path or a file: URL, but is given ${describe(path)}; load takes text, bytes and other URLs`,
    );
  }
  const [, bytes] = await Promise.all([currentEngine(), readPath(path)]);
  const external = new Map(entriesOf(options.externalData, "externalData"));
  for (const location of await listExternalData(bytes)) {
    if (external.has(location)) continue;
    const found = await findExternalData(typeof path === "string" ? path : fileURLToPath(path), location);
    if (found !== undefined) external.set(location, found);
  }
  const read = async <T>(source: string | T) => (typeof source === "string" ? readPath(source) : source);
  const files = await Promise.all([...external].map(async ([name, source]) => [name, await read(source)] as const));
  const { params, rename, ...rest } = options;
  const sources = await Promise.all(listOf(params).map(read));
  const model = await load(bytes, { ...rest, externalData: Object.fromEntries(files) });
  return withParams(model, { params: Array.isArray(params) ? sources : sources[0], rename }, listOf(params));
}
