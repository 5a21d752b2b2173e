// Turns the files that a user has into something to compare with.

import { describe } from "../checks.js";
import { bytesOf } from "../sources.js";
import { readTensor, readTensors } from "../tensor-files.js";
import type { Tensor } from "../types.js";
import { GRAPH_FILE, readDump } from "./dump.js";
import { damaged, type Files, inFile, namesOf } from "./files.js";
import type { Reference } from "./types.js";

const SINGLE = /\.npy$/i;
const HEADERLESS = /\.(bin|raw)$/i;
const NAMED = /\.(npz|params|safetensors)$/i;
const DUMP_KEY = /____topo-index:\d+____output-num:\d+$/;

/** Whether `readReference` has a use for a file of that name, when it is one of several. */
export function isReferenceFile(name: string): boolean {
  return [SINGLE, HEADERLESS, NAMED, GRAPH_FILE].some((pattern) => pattern.test(name));
}

const hasNpyHeader = (bytes: Uint8Array) => String.fromCharCode(...bytes.subarray(0, 6)) === "\x93NUMPY";

/**
 * From a record of file name to source: a debug executor's dump, or any number of `.npz`, `.params` and `.safetensors`
 * files, `.npy` files, and `.bin` or `.raw` files without a header. The last two kinds are named after their nodes.
 */
export async function readReference(files: Files): Promise<Reference> {
  const names = namesOf(files);
  if (names.some((name) => GRAPH_FILE.test(name))) return readDump(files);
  const tensors = new Map<string, Tensor>();
  const headerless = new Map<string, Uint8Array>();
  const origins = new Map<string, string>();
  const add = <T>(map: Map<string, T>, key: string, value: T, name: string) => {
    if (origins.has(key))
      damaged(`${origins.get(key)} has a tensor called ${describe(key)} too; give only one of them`);
    if (DUMP_KEY.test(key))
      damaged("it is from a debug executor; give _tvmdbg_graph_dump.json with it, or their folder");
    origins.set(key, name);
    map.set(key, value);
  };
  // A file by itself is told by its content, whatever it is called.
  const wanted = new Set(names.length === 1 ? names : names.filter(isReferenceFile));
  for (const name of wanted) {
    await inFile(name, async () => {
      const bytes = await bytesOf(files[name], "it");
      const stem = name.replaceAll("\\", "/").replace(/\.(npy|bin|raw)$/i, "");
      if (SINGLE.test(name) || hasNpyHeader(bytes)) add(tensors, stem, await readTensor(bytes), name);
      else if (HEADERLESS.test(name)) add(headerless, stem, new Uint8Array(bytes), name);
      else for (const [key, tensor] of Object.entries(await readTensors(bytes))) add(tensors, key, tensor, name);
    });
  }
  if (wanted.size === 0) {
    const found = names.length === 0 ? "there are no files" : `the files are ${names.slice(0, 6).join(", ")}`;
    damaged(
      `there is nothing to compare with: ${found}, and none is a .npz, .params, .safetensors, .npy, .bin or .raw`,
    );
  }
  const ignored = names.filter((name) => !wanted.has(name));
  return { kind: "files", tensors: Object.fromEntries(tensors), headerless: Object.fromEntries(headerless), ignored };
}
