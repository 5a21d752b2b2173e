// Opens a file of tensors of any kind. Binary formats are told by their content, and raw data by the file's name.

import type { Engine } from "../engine.js";
import { RelayScopeError } from "../errors.js";
import { currentEngine } from "../init.js";
import { bytesOf, nameOfSource } from "../sources.js";
import type { BinarySource, Tensor } from "../types.js";
import { listSome } from "../words.js";
import { asUtf8 } from "./decode.js";
import { RAW } from "./endings.js";
import { type Contents, type Entry, HeldTensor, type OpenContents } from "./entries.js";
import type { NativeBudget, NativeTensorFile } from "./native.js";
import { fileAsUtf8 } from "./opening.js";
import { bytesIn, type NativeFile } from "./ranged.js";
import { readRaw } from "./raw.js";
import { readText } from "./text.js";

export function openBinary(engine: Engine, { record, isSingle, skipped, choice }: NativeTensorFile): OpenContents {
  const types = engine.take(engine.native.entryTypes(record)) as Pick<Tensor, "dtype" | "shape">[];
  const entries = engine.take(record.keys()).map((key, index) => ({
    key,
    read: () => engine.takeValue(record.valueAt(index)) as Tensor,
    held: new HeldTensor(record, index, types[index].dtype, types[index].shape),
  }));
  const hasOtherRuns = choice !== "";
  return {
    entries,
    isSingle,
    skipped,
    hasOtherRuns,
    warnings: hasOtherRuns ? [choice] : [],
    close: () => record.delete(),
  };
}

export async function openContents(source: BinarySource, name?: string): Promise<OpenContents> {
  const [bytes, engine] = await Promise.all([bytesOf(source, "the tensor file"), currentEngine()]);
  return contentsOf(engine, bytes, name ?? nameOfSource(source));
}

/** With a budget, large tensors may stay in the file. */
export async function contentsOf(
  engine: Engine,
  source: NativeFile,
  name: string,
  budget?: NativeBudget,
): Promise<OpenContents> {
  const file = engine.take(engine.native.readAnyTensors(fileAsUtf8(source), name, budget));
  if (!file && RAW.test(name)) return readRaw(bytesIn(source));
  const contents: OpenContents = file
    ? openBinary(engine, file)
    : { ...(await readText(engine, bytesIn(source))), isText: true };
  if (contents.entries.length > 0) return contents;
  contents.close?.();
  const { skipped } = contents;
  const cause =
    skipped.length > 0 ? `: there is text, null or nothing in place of numbers in ${listSome(skipped)}` : "";
  throw new RelayScopeError("file", `the file holds no tensors${cause}`);
}

export function usingContents<T>(contents: OpenContents, use: (contents: Contents) => T): T {
  try {
    return use(contents);
  } finally {
    contents.close?.();
  }
}

function copyOut(open: OpenContents): Contents {
  const copied = ({ key, read }: Entry) => {
    const tensor = read(undefined);
    return { key, read: () => tensor };
  };
  return usingContents(open, (contents) => ({
    ...contents,
    entries: contents.entries.map((entry) => (entry.held ? copied(entry) : entry)),
  }));
}

/** With every tensor copied out, so that there is nothing to close. */
export async function readContents(source: BinarySource, name?: string): Promise<Contents> {
  return copyOut(await openContents(source, name));
}

/** The same for a file that states its tensors' types. Nothing for raw data, a table or plain JSON. */
export async function readTypedContents(bytes: Uint8Array, name: string): Promise<Contents | undefined> {
  const engine = await currentEngine();
  const file = bytes.length > 0 ? engine.take(engine.native.readAnyTensors(asUtf8(bytes), name, undefined)) : undefined;
  return file && copyOut(openBinary(engine, file));
}

/** The only tensor, or the one of that name. */
export function pickEntry(entries: Entry[], ...names: string[]): Entry {
  const [chosen] =
    entries.length === 1 ? entries : names.flatMap((name) => entries.find(({ key }) => key === name) ?? []);
  if (chosen) return chosen;
  const keys = listSome(entries.map(({ key }) => key));
  throw new RelayScopeError("file", `the file has no tensor named ${names[0]}; it has ${keys}`);
}
