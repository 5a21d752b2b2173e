// Opens a file of tensors of any kind. Binary formats are told by their content, and raw data by the file's name.

import type { Engine } from "../engine.js";
import { RelayScopeError } from "../errors.js";
import { currentEngine } from "../init.js";
import { bytesOf } from "../sources.js";
import type { BinarySource, Tensor } from "../types.js";
import { listSome } from "../words.js";
import { RAW } from "./endings.js";
import type { Contents, Entry } from "./entries.js";
import { readRaw } from "./raw.js";
import { readText } from "./text.js";

/** Raw data may begin like any short signature, but hardly like these. */
const LONG_SIGNATURE = /^(\x93NUMPY|PK\p{Cc}{2}|\x80\p{Cc}\x8a\nl|version https:|<!doctype|<html)/iu;

export function readBinary(engine: Engine, bytes: Uint8Array): Contents | undefined {
  return engine.holding((hold) => {
    const file = engine.take(engine.native.readAnyTensors(hold(engine.blobOf(bytes))));
    if (!file) return undefined;
    const record = hold(file.record);
    const entries = engine.take(record.keys()).map((key, index) => {
      const tensor = engine.takeValue(record.valueAt(index)) as Tensor;
      return { key, read: () => tensor };
    });
    return { entries, isSingle: file.isSingle, skipped: file.skipped, warnings: [] };
  });
}

function readBinaryOrRaw(engine: Engine, bytes: Uint8Array): Contents {
  try {
    return readBinary(engine, bytes) ?? readRaw(bytes);
  } catch (error) {
    const isOtherKind = bytes.length === 0 || LONG_SIGNATURE.test(String.fromCharCode(...bytes.subarray(0, 16)));
    if (isOtherKind || !(error instanceof RelayScopeError) || error.code === "memory") throw error;
    return readRaw(bytes);
  }
}

function nameOf(source: BinarySource): string {
  return source instanceof URL ? source.pathname : "name" in source ? String(source.name) : "";
}

export async function readContents(source: BinarySource, name?: string): Promise<Contents> {
  const [bytes, engine] = await Promise.all([bytesOf(source, "the tensor file"), currentEngine()]);
  const contents = RAW.test(name ?? nameOf(source))
    ? readBinaryOrRaw(engine, bytes)
    : (readBinary(engine, bytes) ?? { ...(await readText(engine, bytes)), isText: true });
  if (contents.entries.length === 0) throw new RelayScopeError("file", "the file holds no tensors");
  return contents;
}

/** The only tensor, or the one of that name. */
export function pickEntry(entries: Entry[], name: string): Entry {
  const chosen = entries.length === 1 ? entries[0] : entries.find(({ key }) => key === name);
  if (chosen) return chosen;
  const keys = listSome(entries.map(({ key }) => key));
  throw new RelayScopeError("file", `the file has no tensor named ${name}; it has ${keys}`);
}
