// Loading models.

import { withParams } from "./binding/files.js";
import { type Expr, isExpr } from "./builder/expr.js";
import { loadExpr } from "./builder/models.js";
import { checkInteger, checkOptions, checkShape, checkString, entriesOf } from "./checks.js";
import type { Engine } from "./engine.js";
import type { NativeLoadOptions } from "./files/native.js";
import { currentEngine } from "./init.js";
import { Model } from "./model.js";
import type { NativeModel } from "./native.js";
import { bytesOf, bytesOfModel } from "./sources.js";
import type { LoadOptions, ModelSource, ModuleListing, OperatorInfo } from "./types.js";

type Shapes = [name: string, shapeOrExtent: number | number[]][];
/** A model whose files have arrived, and the means to make it. */
type Prepared = [engine: Engine, make: () => NativeModel];

async function prepareFile(source: ModelSource, options: LoadOptions, shapes: Shapes): Promise<Prepared> {
  const module = options.module === undefined ? undefined : checkInteger(options.module, 0, "module");
  const tvm = options.tvm === undefined ? "" : checkString(options.tvm, "tvm");
  const external = entriesOf(options.externalData, "externalData");
  const [bytes, engine, ...externalBytes] = await Promise.all([
    bytesOfModel(source),
    currentEngine(),
    ...external.map(([name, file]) => bytesOf(file, `the external data ${name}`)),
  ]);
  const externalData: NativeLoadOptions["externalData"] = external.map(([name], index) => [name, externalBytes[index]]);
  const pins = {
    shapes: shapes.filter((pin): pin is [string, number[]] => Array.isArray(pin[1])),
    extents: shapes.filter((pin): pin is [string, number] => !Array.isArray(pin[1])),
  };
  return [engine, () => engine.take(engine.native.load(bytes, { externalData, ...pins, module, tvm }))];
}

/** Takes a function from the builder, or reads a model in any format, told by its content. */
export async function load(source: ModelSource | Expr, options: LoadOptions = {}): Promise<Model> {
  const forFiles = isExpr(source) ? [] : (["externalData", "module", "tvm"] as const);
  checkOptions(options, ["params", "rename", "shapes", ...forFiles], "load");
  const shapes: Shapes = entriesOf(options.shapes, "shapes").map(([name, shape]) => [
    name,
    typeof shape === "number"
      ? checkInteger(shape, 0, `the size of ${name}`)
      : checkShape(shape, `the shape of ${name}`),
  ]);
  const [engine, make] = isExpr(source)
    ? ([source.engine, () => loadExpr(source, shapes)] satisfies Prepared)
    : await prepareFile(source, options, shapes);
  return withParams(new Model(engine, make()), options);
}

/** The modules in a text that holds several, such as a log of passes. `load`'s `module` picks one. */
export async function listModules(source: ModelSource): Promise<ModuleListing[]> {
  const [bytes, engine] = await Promise.all([bytesOfModel(source), currentEngine()]);
  return engine.take(engine.native.listModules(bytes));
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
