// Loading models.

import { type Expr, isExpr } from "./builder/expr.js";
import { loadExpr } from "./builder/models.js";
import { checkInteger, checkOptions, checkShape, checkString, entriesOf } from "./checks.js";
import type { Engine } from "./engine.js";
import { about, RelayScopeError } from "./errors.js";
import { currentEngine } from "./init.js";
import { Model } from "./model.js";
import type { NativeLoadOptions, NativeModel } from "./native.js";
import { bytesOf, bytesOfModel, isBinarySource } from "./sources.js";
import type { LoadOptions, ModelSource, ModuleListing, OperatorInfo, TensorRecord } from "./types.js";

function bindFile(engine: Engine, model: NativeModel, bytes: Uint8Array): Model {
  return engine.holding((hold) => {
    const read = () => {
      try {
        return engine.holding((holdFile) => engine.take(engine.native.readTensors(holdFile(engine.blobOf(bytes)))));
      } catch (error) {
        throw about("params", error);
      }
    };
    const tensors = hold(read());
    if (engine.take(tensors.keys()).length === 0) {
      throw new RelayScopeError("binding", "the parameter file holds no tensors, so there is nothing to bind");
    }
    return new Model(engine, engine.take(model.bind(tensors, [])));
  });
}

type Shapes = NativeLoadOptions["shapes"];
/** A model whose files have arrived, and the means to make it. */
type Prepared = [engine: Engine, make: () => NativeModel];

async function prepareFile(source: ModelSource, options: LoadOptions, shapes: Shapes): Promise<Prepared> {
  const module = options.module === undefined ? undefined : checkInteger(options.module, 0, "module");
  const tvm = options.tvm === undefined ? undefined : checkString(options.tvm, "tvm");
  const external = entriesOf(options.externalData, "externalData");
  const [bytes, engine, ...externalBytes] = await Promise.all([
    bytesOfModel(source),
    currentEngine(),
    ...external.map(([name, file]) => bytesOf(file, `the external data ${name}`)),
  ]);
  const externalData: NativeLoadOptions["externalData"] = external.map(([name], index) => [name, externalBytes[index]]);
  return [engine, () => engine.take(engine.native.load(bytes, { externalData, shapes, module, tvm }))];
}

/** Takes a function from the builder, or reads Relay text or an ONNX model, told apart by content. */
export async function load(source: ModelSource | Expr, options: LoadOptions = {}): Promise<Model> {
  const forFiles = isExpr(source) ? [] : (["externalData", "module", "tvm"] as const);
  checkOptions(options, ["params", "shapes", ...forFiles], "load");
  const { params } = options;
  const shapes: Shapes = entriesOf(options.shapes, "shapes").map(([name, shape]) => [
    name,
    typeof shape === "number"
      ? checkInteger(shape, 0, `the size of ${name}`)
      : checkShape(shape, `the shape of ${name}`),
  ]);
  const [[engine, make], paramBytes] = await Promise.all([
    isExpr(source)
      ? ([source.engine, () => loadExpr(source, shapes)] satisfies Prepared)
      : prepareFile(source, options, shapes),
    isBinarySource(params) || typeof params === "string" ? bytesOf(params, "params") : undefined,
  ]);
  const handle = make();
  const model = new Model(engine, handle);
  if (params === undefined) return model;
  try {
    return paramBytes ? bindFile(engine, handle, paramBytes) : model.bind(params as TensorRecord);
  } finally {
    model.dispose();
  }
}

/** The modules in a text that holds several, such as a log of passes. `load`'s `module` picks one. */
export async function listModules(source: ModelSource): Promise<ModuleListing[]> {
  const [bytes, engine] = await Promise.all([bytesOfModel(source), currentEngine()]);
  return engine.holding((hold) => engine.take(engine.native.listModules(hold(engine.blobOf(bytes)))));
}

/** The files that an ONNX model keeps its tensors in, as `load`'s `externalData` names them. */
export async function listExternalData(source: ModelSource): Promise<string[]> {
  const [bytes, engine] = await Promise.all([bytesOfModel(source), currentEngine()]);
  return engine.take(engine.native.externalFiles(bytes));
}

/** Every operator that can be run. */
export async function listOperators(): Promise<OperatorInfo[]> {
  const engine = await currentEngine();
  return engine.take(engine.native.listOperators());
}
