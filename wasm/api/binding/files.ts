// Binds several files as one, such as the shards of a checkpoint.

import { describe, entriesOf } from "../checks.js";
import type { Hold } from "../engine.js";
import { RelayScopeError } from "../errors.js";
import { Model } from "../model.js";
import type { NativeRecord } from "../native.js";
import { bytesOf, isBinarySource } from "../sources.js";
import type { BinarySource, BindOptions, LoadOptions, TensorRecord } from "../types.js";
import { noteSkipped } from "./inputs.js";
import type { Offer } from "./placing.js";
import { placeRecord, type Rename } from "./placing.js";
import { bindOffer, bindSettingsOf, copyRecord } from "./records.js";

export interface ParamsFile {
  /** For messages. */
  name: string;
  source: BinarySource | TensorRecord;
}

export interface BoundFiles {
  model: Model;
  /** The keys of `rename` that the files have. The others are passed over. */
  renamed: string[];
}

class Merger {
  readonly offer: Offer;
  readonly renamed = new Set<string>();
  readonly #origins = new Map<string, { file: string; record: NativeRecord; index: number }>();

  constructor(
    readonly model: Model,
    readonly rename: Rename,
    readonly hold: Hold,
  ) {
    this.offer = { record: hold(new model.owned.engine.native.Record()), entries: [], unused: [], notes: [] };
  }

  add(file: string, source: Uint8Array | TensorRecord): void {
    const { owned } = this.model;
    const { engine } = owned;
    const { record, bare, skipped } = this.#read(source);
    const keys = engine.take(record.keys());
    if (keys.length === 0)
      throw new RelayScopeError("binding", "the file holds no tensors, so there is nothing to bind");
    const { entries, unused, notes } = placeRecord(owned, record, { rename: this.#renameOf(keys), bare });
    this.offer.entries = this.offer.entries.concat(entries);
    this.offer.unused = this.offer.unused.concat(unused);
    this.offer.notes.push(...noteSkipped(this.model, skipped), ...notes);
    for (const [index, { name, parameter }] of entries.entries()) {
      if (name === null || (parameter !== null && this.#repeats(parameter, { file, record, index }))) continue;
      engine.take(engine.native.shareEntry(record, index, this.offer.record, name));
    }
  }

  #read(source: Uint8Array | TensorRecord): { record: NativeRecord; bare?: Set<string>; skipped: string[] } {
    const { engine } = this.model.owned;
    if (source instanceof Uint8Array) {
      // The tensors stay in WebAssembly's memory, since weights are large.
      const { record, skipped, choice } = engine.take(engine.native.readTensors(source));
      if (choice) this.offer.notes.push(choice);
      return { record: this.hold(record), skipped };
    }
    const given = entriesOf(source ?? null, "the record to bind");
    return { ...copyRecord(this.model.owned, given, this.#renameOf(Object.keys(source)), this.hold), skipped: [] };
  }

  #renameOf(keys: string[]): Rename {
    const own = keys.filter((key) => this.rename.has(key));
    for (const key of own) this.renamed.add(key);
    return new Map(own.map((key) => [key, this.rename.get(key) as string]));
  }

  /** Whether an earlier file has given the parameter this very value. */
  #repeats(parameter: string, origin: { file: string; record: NativeRecord; index: number }): boolean {
    const { engine } = this.model.owned;
    const first = this.#origins.get(parameter);
    if (!first) this.#origins.set(parameter, origin);
    else if (!engine.take(engine.native.entriesEqual(first.record, first.index, origin.record, origin.index))) {
      throw new RelayScopeError(
        "binding",
        `${parameter} has other values here than in ${first.file}; give only one of them, or give the one that should win as an input`,
      );
    }
    return first !== undefined;
  }
}

/** Each file must match some parameter, and two that give one parameter different values are an error. */
export async function bindFiles(
  model: Model,
  files: readonly ParamsFile[],
  options: BindOptions = {},
): Promise<BoundFiles> {
  const settings = bindSettingsOf(options, "bindFiles");
  const read = ({ name, source }: ParamsFile) =>
    isBinarySource(source) || typeof source === "string" ? bytesOf(source, name) : source;
  const sources = await Promise.all(files.map(read));
  const { engine } = model.owned;
  return engine.holding((hold) => {
    const merger = new Merger(model, settings.rename, hold);
    for (const [index, { name }] of files.entries()) {
      try {
        merger.add(name, sources[index]);
      } catch (error) {
        if (!(error instanceof RelayScopeError)) throw error;
        throw new RelayScopeError(error.code, error.reason, { file: name, cause: error });
      }
    }
    const bound = bindOffer(model.owned, model.remarks, merger.offer, settings);
    return { model: new Model(engine, ...bound), renamed: [...merger.renamed] };
  });
}

/** `load`'s options. `names` are what messages call the files of a list. It disposes of the model that it is given. */
export async function withParams(
  model: Model,
  { params, rename }: LoadOptions,
  names: readonly unknown[] = [],
): Promise<Model> {
  if (params === undefined && rename === undefined) return model;
  try {
    const isList = Array.isArray(params);
    if (!isList && !isBinarySource(params) && typeof params !== "string")
      return model.bind((params === undefined ? {} : params) as TensorRecord, { rename });
    const nameAt = (i: number) => (typeof names[i] === "string" ? names[i] : isList ? `params[${i}]` : "params");
    const files = (isList ? params : [params]).map((source, index) => ({ name: nameAt(index), source }));
    const bound = await bindFiles(model, files, { rename });
    const stray = Object.keys(rename ?? {}).find((key) => !bound.renamed.includes(key));
    if (stray === undefined) return bound.model;
    bound.model.dispose();
    throw new RelayScopeError("binding", `rename has ${describe(stray)}, which is not among the tensors`);
  } finally {
    model.dispose();
  }
}
