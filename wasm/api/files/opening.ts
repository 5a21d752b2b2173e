// The files that one call has open, and the budget that their weights share.

import { describe, refuse } from "../checks.js";
import type { Engine } from "../engine.js";
import { currentEngine } from "../init.js";
import { bytesOfModel, openSource } from "../sources.js";
import { asUtf8, isMarkedUtf16 } from "./decode.js";
import type { NativeBudget } from "./native.js";
import { bytesIn, type NativeFile, RangedFile, release } from "./ranged.js";

/** As `asUtf8`. */
export const fileAsUtf8 = (file: NativeFile): NativeFile =>
  isMarkedUtf16(bytesIn(file, 4)) ? asUtf8(bytesIn(file)) : file;

export class OpenFiles {
  readonly #opened = new Map<unknown, Promise<NativeFile>>();

  constructor(
    readonly engine: Engine,
    readonly budget: NativeBudget,
  ) {}

  /** A source is opened, and counted in the budget, only once. */
  open(source: unknown, what: string): Promise<NativeFile> {
    return this.adopt(source, () => openSource(source, what));
  }

  /** For a source that needs its own way of opening. What it gives may be passed to `open`. */
  adopt(source: unknown, open: () => Promise<NativeFile>): Promise<NativeFile> {
    if (source instanceof RangedFile) return Promise.resolve(source);
    const opening =
      this.#opened.get(source) ??
      open().then((file) => {
        this.budget.expect(file.length);
        return file;
      });
    this.#opened.set(source, opening);
    return opening;
  }

  async openModel(source: unknown): Promise<NativeFile> {
    if (typeof source === "string") return bytesOfModel(source);
    return fileAsUtf8(await this.open(source, "the model, if it is not Relay text,"));
  }

  /** A file in which weights stay is closed with the last of them. */
  async close(): Promise<void> {
    for (const opened of await Promise.allSettled(this.#opened.values())) {
      if (opened.status === "fulfilled") release(opened.value);
    }
    this.budget.delete();
  }
}

export async function withOpenFiles<T>(
  { weightMemory, engine }: { weightMemory?: number; engine?: Engine },
  work: (files: OpenFiles) => Promise<T>,
): Promise<T> {
  if (weightMemory !== undefined && !(typeof weightMemory === "number" && weightMemory >= 0))
    refuse(`weightMemory must be a number of bytes, but is ${describe(weightMemory)}`);
  const own = engine ?? (await currentEngine());
  const files = new OpenFiles(own, new own.native.WeightBudget(weightMemory));
  try {
    return await work(files);
  } finally {
    await files.close();
  }
}
