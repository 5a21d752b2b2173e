// Turns the files that a user has into something to compare with.

import { describe } from "../checks.js";
import { RelayScopeError } from "../errors.js";
import { readContents, readTypedContents } from "../files/contents.js";
import { DOUBTFUL, GRAPH_FILE, isReferenceFile, JSON_FILE, RAW } from "../files/endings.js";
import type { Contents } from "../files/entries.js";
import { identifyFile } from "../files/identify.js";
import { placeOfTestFile, type TestPlace } from "../files/test-data.js";
import { bytesOf } from "../sources.js";
import type { Tensor } from "../types.js";
import { readDump } from "./dump.js";
import { damaged, type Files, inFile, namesOf } from "./files.js";
import type { Reference } from "./types.js";

const DUMP_KEY = /____topo-index:\d+____output-num:\d+$/;

const stemOf = (name: string) => name.replaceAll("\\", "/").replace(/\.(npy|bin|raw|csv|tsv|txt|json)$/i, "");

class Collector {
  readonly tensors = new Map<string, Tensor>();
  readonly headerless = new Map<string, Uint8Array>();
  readonly untyped: string[] = [];
  readonly places = new Map<string, TestPlace>();
  readonly warnings: string[] = [];
  readonly #origins = new Map<string, string>();

  async read(name: string, bytes: Uint8Array): Promise<void> {
    const contents = RAW.test(name) ? await readTypedContents(bytes, name) : await readContents(bytes);
    if (contents) this.#addContents(name, contents);
    else this.#add(this.headerless, stemOf(name), new Uint8Array(bytes), name);
  }

  async readIfPolygraphy(name: string, bytes: Uint8Array): Promise<boolean> {
    const contents = (await identifyFile(bytes)).kind === "tensors" && (await readTypedContents(bytes, name));
    if (contents) this.#addContents(name, contents);
    return Boolean(contents);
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

  #addContents(name: string, { entries, isText, isSingle, warnings }: Contents): void {
    const place = placeOfTestFile(name);
    for (const entry of entries) {
      // A hook on a whole network is saved under the key "".
      const key = isSingle ? entry.key || stemOf(name) : entry.key;
      this.#add(this.tensors, key, entry.read(undefined), name);
      if (isText) this.untyped.push(key);
      if (place) this.places.set(key, place);
    }
    if (!isText) this.warnings.push(...warnings.map((warning) => `${name}: ${warning}`));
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
  for (const name of names.filter((one) => !used.has(one) && JSON_FILE.test(one))) {
    if (await inFile(name, async () => found.readIfPolygraphy(name, await bytesOf(files[name], "it")))) used.add(name);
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
    warnings: found.warnings,
  };
}
