// Binds several files as one, such as the shards of a checkpoint.

import { checkOptions, describe, entriesOf } from "../checks.js";
import { bytesOfTypes } from "../dtypes.js";
import type { Hold } from "../engine.js";
import { RelayScopeError } from "../errors.js";
import type { NativeBudget } from "../files/native.js";
import { type OpenFiles, withOpenFiles } from "../files/opening.js";
import { type NativeFile, RangedFile } from "../files/ranged.js";
import { Model } from "../model.js";
import type { NativeRecord } from "../native.js";
import { isBinarySource } from "../sources.js";
import type { BinarySource, BindOptions, LoadOptions, TensorRecord } from "../types.js";
import { noteSkipped } from "./inputs.js";
import type { Offer } from "./placing.js";
import { placeRecord, type Rename } from "./placing.js";
import { bindOffer, copyRecord, type Settings, settingsOf } from "./records.js";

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
    readonly budget: NativeBudget,
    readonly hold: Hold,
  ) {
    this.offer = { record: hold(new model.owned.engine.native.Record()), entries: [], unused: [], notes: [] };
  }

  add(file: string, source: NativeFile | TensorRecord): void {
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

  #read(source: NativeFile | TensorRecord): { record: NativeRecord; bare?: Set<string>; skipped: string[] } {
    const { engine } = this.model.owned;
    if (source instanceof Uint8Array || source instanceof RangedFile) {
      // The tensors stay in WebAssembly's memory, since weights are large.
      const { record, skipped, choice } = engine.take(engine.native.readTensors(source, this.budget));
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

const isFile = (source: unknown) =>
  isBinarySource(source) || typeof source === "string" || source instanceof RangedFile;

/** Weights grow when they are converted, as those of a bfloat16 checkpoint do for a float32 model. */
export function expectGrowth({ inputs }: Model, { budget }: OpenFiles, fileBytes: number): void {
  budget.expect(Math.min(Math.max(bytesOfTypes(inputs) - fileBytes, 0), fileBytes));
}

async function bindOpened(
  model: Model,
  opened: OpenFiles,
  files: readonly { name: string; source: unknown }[],
  settings: Settings,
): Promise<BoundFiles> {
  const sources = await Promise.all(
    files.map(({ name, source }) => (isFile(source) ? opened.open(source, name) : (source as TensorRecord))),
  );
  const fileBytes = sources.reduce((sum, source) => sum + (source instanceof RangedFile ? source.length : 0), 0);
  if (fileBytes > 0) expectGrowth(model, opened, fileBytes);
  const { engine } = model.owned;
  return engine.holding((hold) => {
    const merger = new Merger(model, settings.rename, opened.budget, hold);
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

/** Each file must match some parameter, and two that give one parameter different values are an error. */
export async function bindFiles(
  model: Model,
  files: readonly ParamsFile[],
  options: BindOptions & Pick<LoadOptions, "weightMemory"> = {},
): Promise<BoundFiles> {
  checkOptions(options, ["rename", "allowUnused", "weightMemory"], "bindFiles");
  const settings = settingsOf(options);
  return withOpenFiles({ weightMemory: options.weightMemory, engine: model.owned.engine }, (opened) =>
    bindOpened(model, opened, files, settings),
  );
}

/** `load`'s options. `names` are what messages call the files of a list. It disposes of the model that it is given. */
export async function withParams(
  model: Model,
  opened: OpenFiles,
  { params, rename }: Pick<LoadOptions, "rename"> & { params?: unknown },
  names: readonly unknown[] = [],
): Promise<Model> {
  if (params === undefined && rename === undefined) return model;
  try {
    const isList = Array.isArray(params);
    if (!isList && !isFile(params)) return model.bind((params === undefined ? {} : params) as TensorRecord, { rename });
    const nameAt = (i: number) => (typeof names[i] === "string" ? names[i] : isList ? `params[${i}]` : "params");
    const files = (isList ? params : [params]).map((source, index) => ({ name: nameAt(index), source }));
    const bound = await bindOpened(model, opened, files, settingsOf({ rename }));
    const stray = Object.keys(rename ?? {}).find((key) => !bound.renamed.includes(key));
    if (stray === undefined) return bound.model;
    bound.model.dispose();
    throw new RelayScopeError("binding", `rename has ${describe(stray)}, which is not among the tensors`);
  } finally {
    model.dispose();
  }
}
