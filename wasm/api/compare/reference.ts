// Turns the files that a user has into something to compare with.

import { describe } from "../checks.js";
import { RelayScopeError } from "../errors.js";
import { readContents } from "../files/contents.js";
import { DOUBTFUL, GRAPH_FILE, isReferenceFile, NAMED, RAW, SINGLE } from "../files/endings.js";
import type { Contents } from "../files/entries.js";
import { placeOfTestFile, type TestPlace } from "../files/test-data.js";
import { bytesOf } from "../sources.js";
import { readTensor, readTensors } from "../tensor-files.js";
import type { Tensor } from "../types.js";
import { readDump } from "./dump.js";
import { damaged, type Files, inFile, namesOf } from "./files.js";
import type { Reference } from "./types.js";

const DUMP_KEY = /____topo-index:\d+____output-num:\d+$/;

const hasNpyHeader = (bytes: Uint8Array) => String.fromCharCode(...bytes.subarray(0, 6)) === "\x93NUMPY";

const stemOf = (name: string) => name.replaceAll("\\", "/").replace(/\.(npy|bin|raw|csv|tsv|txt|json)$/i, "");

class Collector {
  readonly tensors = new Map<string, Tensor>();
  readonly headerless = new Map<string, Uint8Array>();
  readonly untyped: string[] = [];
  readonly places = new Map<string, TestPlace>();
  readonly #origins = new Map<string, string>();

  async read(name: string, bytes: Uint8Array): Promise<void> {
    if (SINGLE.test(name) || hasNpyHeader(bytes)) this.#add(this.tensors, stemOf(name), await readTensor(bytes), name);
    else if (RAW.test(name)) this.#add(this.headerless, stemOf(name), new Uint8Array(bytes), name);
    else if (NAMED.test(name)) {
      for (const [key, tensor] of Object.entries(await readTensors(bytes))) this.#add(this.tensors, key, tensor, name);
    } else this.#addContents(name, await readContents(bytes));
  }

  /** Passes over what is not one tensor, or repeats another file's. Only ONNX's test data must be readable. */
  async readIfTensor(name: string, bytes: Uint8Array): Promise<boolean> {
    try {
      const contents = await readContents(bytes);
      if (!contents.isSingle) return false;
      this.#addContents(name, contents);
      return true;
    } catch (error) {
      if (error instanceof RelayScopeError && error.code !== "memory" && !placeOfTestFile(name)) return false;
      throw error;
    }
  }

  #addContents(name: string, { entries, isText }: Contents): void {
    const place = placeOfTestFile(name);
    for (const entry of entries) {
      const key = entry.key || stemOf(name);
      this.#add(this.tensors, key, entry.read(undefined), name);
      if (isText) this.untyped.push(key);
      if (place) this.places.set(key, place);
    }
  }

  #add<T>(map: Map<string, T>, key: string, value: T, name: string): void {
    if (this.#origins.has(key))
      damaged(`${this.#origins.get(key)} has a tensor called ${describe(key)} too; give only one of them`);
    if (DUMP_KEY.test(key))
      damaged("it is from a debug executor; give _tvmdbg_graph_dump.json with it, or their folder");
    this.#origins.set(key, name);
    map.set(key, value);
  }
}

/**
 * From a record of file name to source: a debug executor's dump, or any number of files of tensors. A tensor without
 * a name takes its file's.
 */
export async function readReference(files: Files): Promise<Reference> {
  const names = namesOf(files);
  if (names.some((name) => GRAPH_FILE.test(name))) return readDump(files);
  const found = new Collector();
  // A file by itself is told by its content, whatever it is called.
  const used = new Set(names.filter((name) => names.length === 1 || (isReferenceFile(name) && !DOUBTFUL.test(name))));
  for (const name of used) await inFile(name, async () => found.read(name, await bytesOf(files[name], "it")));
  for (const name of names.filter((one) => !used.has(one) && DOUBTFUL.test(one))) {
    if (await inFile(name, async () => found.readIfTensor(name, await bytesOf(files[name], "it")))) used.add(name);
  }
  if (used.size === 0) {
    const listed = names.length === 0 ? "there are no files" : `the files are ${names.slice(0, 6).join(", ")}`;
    damaged(
      `there is nothing to compare with: ${listed}, and none is a .npz, .params, .safetensors, .npy, .bin or .raw, or a tensor as .pb or .csv`,
    );
  }
  return {
    kind: "files",
    tensors: Object.fromEntries(found.tensors),
    headerless: Object.fromEntries(found.headerless),
    untyped: found.untyped,
    places: Object.fromEntries(found.places),
    ignored: names.filter((name) => !used.has(name)),
  };
}
