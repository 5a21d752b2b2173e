// A model as ONNX files, alone or as a test with its data.

import { checkOptions, checkString, describe, entriesOf, refuse } from "../checks.js";
import type { Engine } from "../engine.js";
import { RelayScopeError } from "../errors.js";
import { addEntries } from "../inputs.js";
import type { NativeModel } from "../native.js";
import { isOwner, type Owned } from "../owned.js";
import type { Tensor } from "../types.js";
import { counted } from "../words.js";
import { filesOfOnnx, joinPieces } from "./files.js";
import { scriptFor } from "./script.js";
import type { OnnxFiles, OnnxFilesOptions, OnnxTestOptions } from "./types.js";

/** A `Model`, which this code may not import, since that class calls it. */
export interface Writable {
  /** @internal */
  readonly owned: Owned<NativeModel>;
  toOnnx(): Uint8Array;
}

function ownedBy(model: Writable, call: string): Owned<NativeModel> {
  if (!isOwner(model, "model")) refuse(`${call} takes a model, but is given ${describe(model)}`);
  return model.owned;
}

export function filesOfModel(model: Owned<NativeModel>, name: string, options: OnnxFilesOptions = {}): OnnxFiles {
  const { engine } = model;
  const defaults = entriesOf(options.defaults, "defaults");
  const plain = () => engine.take(engine.native.onnxFileOf(model.handle));
  const withDefaults = () =>
    engine.holding((hold) => {
      const file = hold(plain());
      const record = addEntries(engine, hold(new engine.native.Record()), defaults, () => undefined);
      return engine.take(file.withDefaults(record));
    });
  return filesOfOnnx(engine, defaults.length > 0 ? withDefaults : plain, name, options.externalData);
}

/** The model's file under that name, and its external data if it has any. Read them before disposing of the model. */
export function onnxFilesOf(model: Writable, name: string, options: OnnxFilesOptions = {}): OnnxFiles {
  checkOptions(options, ["externalData", "defaults"], "onnxFilesOf");
  return filesOfModel(ownedBy(model, "onnxFilesOf"), checkString(name, "the file's name"), options);
}

function tensorFile(engine: Engine, name: string, tensor: unknown): Uint8Array<ArrayBuffer>[] {
  if (Array.isArray(tensor)) refuse(`${name} is a sequence or a tuple, which a test's data cannot hold`);
  return engine.holding((hold) => {
    const record = addEntries(engine, hold(new engine.native.Record()), [[name, tensor]], () => undefined);
    return [joinPieces(engine, hold(engine.take(engine.native.encodeOnnxTensor(record))))];
  });
}

export function testFilesOfModel(
  model: Owned<NativeModel>,
  inputs: Readonly<Record<string, Tensor>>,
  options: OnnxTestOptions,
): OnnxFiles {
  const { engine, handle } = model;
  const script = scriptFor(options);
  const ports = engine.holding((hold) => engine.take(hold(engine.take(engine.native.onnxFileOf(handle))).ports()));
  const { expected } = options;
  if (!Array.isArray(expected) || expected.length !== ports.outputs.length)
    refuse(
      `expected must be a list of ${counted(ports.outputs.length, "tensor")}, one for each output of the ONNX file`,
    );
  const given = new Map(entriesOf(inputs, "the inputs"));
  const unbound = engine.take(handle.inputs()).map(({ name }) => name);
  const missing = unbound.filter((name) => !given.has(name));
  if (missing.length > 0) throw new RelayScopeError("missing-value", `the test has no value for ${missing.join(", ")}`);
  const strays = [...given.keys()].filter((name) => !unbound.includes(name));
  if (strays.length > 0) refuse(`the model has no input ${strays.join(", ")}; bind such values to it first`);
  const data = [
    ...unbound.map((name, index) => [`input_${index}`, tensorFile(engine, name, given.get(name))] as const),
    ...ports.outputs.map((name, index) => [`output_${index}`, tensorFile(engine, name, expected[index])] as const),
  ];
  return {
    ...filesOfModel(model, "model.onnx"),
    ...Object.fromEntries(data.map(([file, contents]) => [`test_data_set_0/${file}.pb`, contents])),
    "reproduce.py": [new TextEncoder().encode(script)],
  };
}

/** A folder in the layout of ONNX's tests, with a script that runs it on onnxruntime. `inputs` has each of the model's. */
export function onnxTestFiles(
  model: Writable,
  inputs: Readonly<Record<string, Tensor>>,
  options: OnnxTestOptions,
): OnnxFiles {
  checkOptions(options, ["expected", "provider", "tolerance", "difference"], "onnxTestFiles");
  return testFilesOfModel(ownedBy(model, "onnxTestFiles"), inputs, options);
}
