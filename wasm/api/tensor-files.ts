// Reading and writing files of tensors.

import { checkChoice, entriesOf, refuse } from "./checks.js";
import { currentEngine, startedEngine } from "./init.js";
import { addEntries } from "./inputs.js";
import { bytesOf } from "./sources.js";
import type { BinarySource, Tensor, TensorFormat, TensorInput, TensorRecord } from "./types.js";

/** From `.params`, `.npz`, `.safetensors` or an ONNX model's initializers, told apart by content. */
export async function readTensors(source: BinarySource): Promise<Record<string, Tensor>> {
  const [bytes, engine] = await Promise.all([bytesOf(source, "the tensor file"), currentEngine()]);
  return engine.holding((hold) => {
    const record = hold(engine.take(engine.native.readTensors(hold(engine.blobOf(bytes)))));
    const names = engine.take(record.keys());
    return Object.fromEntries(names.map((name, index) => [name, engine.takeValue(record.valueAt(index)) as Tensor]));
  });
}

/** From `.npy`. */
export async function readTensor(source: BinarySource): Promise<Tensor> {
  const [bytes, engine] = await Promise.all([bytesOf(source, "the .npy file"), currentEngine()]);
  return engine.holding((hold) => engine.takeValue(engine.native.readTensor(hold(engine.blobOf(bytes)))) as Tensor);
}

function write(call: string, entries: [string, unknown][], format: string): Uint8Array<ArrayBuffer> {
  for (const [name, value] of entries) {
    if (Array.isArray(value))
      refuse(`${name} is an array, but a file holds single tensors; trace.toRecord() splits tuples`);
  }
  const engine = startedEngine(call);
  return engine.holding((hold) => {
    const record = addEntries(engine, hold(new engine.native.Record()), entries, () => undefined);
    return engine.takeBytes(engine.native.writeTensors(record, format));
  });
}

/** The bytes of a file that holds the record. The runtime must have been started. */
export function writeTensors(record: TensorRecord, format: TensorFormat): Uint8Array<ArrayBuffer> {
  checkChoice(format, ["npz", "params", "safetensors"], "the format");
  return write("writeTensors", entriesOf(record ?? null, "the record to write"), format);
}

/** The bytes of a `.npy` file. The runtime must have been started. */
export function writeTensor(tensor: TensorInput): Uint8Array<ArrayBuffer> {
  return write("writeTensor", [["the tensor", tensor]], "npy");
}
