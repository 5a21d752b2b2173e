// Reading and writing files of tensors.

import { convertEntries } from "./binding/converting.js";
import { checkChoice, checkOptions, describe, entriesOf, listOf, refuse } from "./checks.js";
import { RelayScopeError } from "./errors.js";
import { openBinary, openContents, pickEntry, usingContents } from "./files/contents.js";
import { currentEngine, startedEngine } from "./init.js";
import { addEntries } from "./inputs.js";
import { bytesOf } from "./sources.js";
import type { BinarySource, Tensor, TensorFormat, TensorInput, TensorRecord, TypeInfo } from "./types.js";

export interface ReadTensorOptions {
  /** The file's name, whose ending tells raw data. */
  name?: string;
  /** Which tensor to take from a file of named tensors, unless it has only one. Of a list, the first that it has. */
  key?: string | readonly string[];
  /** What it is for. The tensor is converted to this where it can be. Text is otherwise read as `float64`. */
  type?: TypeInfo;
  /** Is told what was assumed, left out or converted. */
  onWarning?: (warning: string) => void;
}

/** From `.params`, `.npz`, `.safetensors`, Polygraphy's JSON or an ONNX model's initializers, told apart by content. */
export async function readTensors(
  source: BinarySource,
  options: Pick<ReadTensorOptions, "onWarning"> = {},
): Promise<Record<string, Tensor>> {
  checkOptions(options, ["onWarning"], "readTensors");
  const [bytes, engine] = await Promise.all([bytesOf(source, "the tensor file"), currentEngine()]);
  return usingContents(
    openBinary(engine, engine.take(engine.native.readTensors(bytes, undefined))),
    ({ entries, warnings }) => {
      for (const warning of warnings) options.onWarning?.(warning);
      return Object.fromEntries(entries.map(({ key, read }) => [key, read(undefined)]));
    },
  );
}

/** From `.npy`, an ONNX tensor, CSV or other text, JSON or raw data, or one of a file of named tensors. */
export async function readTensor(source: BinarySource, options: ReadTensorOptions = {}): Promise<Tensor> {
  checkOptions(options, ["name", "key", "type", "onWarning"], "readTensor");
  const { name, type, onWarning } = options;
  const keys = listOf(options.key);
  const engine = await currentEngine();
  return usingContents(await openContents(source, name), ({ entries, isSingle, warnings }) => {
    if (!isSingle && keys.length === 0)
      throw new RelayScopeError("file", "this file holds named tensors, not one array: readTensors reads it");
    const entry = pickEntry(entries, ...keys);
    const tensor = (type && entry.held) ?? entry.read(type);
    for (const warning of warnings) onWarning?.(warning);
    if (!type) return tensor as Tensor;
    return engine.holding((hold) => {
      const record = addEntries(engine, hold(new engine.native.Record()), [["the tensor", tensor]], () => undefined);
      for (const note of convertEntries(engine, record, [{ ...type, name: keys[0] ?? "the tensor" }]))
        onWarning?.(note);
      return engine.takeValue(record.valueAt(0)) as Tensor;
    });
  });
}

function write(
  call: "writeTensors" | "writeTensor" | "writeZip",
  entries: [string, unknown][],
  format = "",
): Uint8Array<ArrayBuffer> {
  for (const [name, value] of entries) {
    if (Array.isArray(value))
      refuse(`${name} is an array, but a file holds single tensors; trace.toRecord() splits tuples`);
  }
  const engine = startedEngine(call);
  return engine.holding((hold) => {
    const record = addEntries(engine, hold(new engine.native.Record()), entries, () => undefined);
    const { native } = engine;
    return engine.takeBytes(call === "writeTensors" ? native.writeTensors(record, format) : native[call](record));
  });
}

/** The bytes of a file that holds the record. The runtime must have been started. */
export function writeTensors(record: TensorRecord, format: TensorFormat): Uint8Array<ArrayBuffer> {
  checkChoice(format, ["npz", "params", "safetensors"], "the format");
  return write("writeTensors", entriesOf(record ?? null, "the record to write"), format);
}

/** The bytes of a `.npy` file. The runtime must have been started. */
export function writeTensor(tensor: TensorInput): Uint8Array<ArrayBuffer> {
  return write("writeTensor", [["the tensor", tensor]]);
}

/** The bytes of a `.zip` file that holds these files, by their paths. The runtime must have been started. */
export function writeZip(files: Readonly<Record<string, Uint8Array>>): Uint8Array<ArrayBuffer> {
  const tensors = entriesOf(files ?? null, "the files to write").map(([path, data]): [string, Tensor] => {
    if (!(data instanceof Uint8Array)) refuse(`${path} must be a Uint8Array, but is ${describe(data)}`);
    return [path, { dtype: "uint8", shape: [data.length], data }];
  });
  return write("writeZip", tensors);
}
