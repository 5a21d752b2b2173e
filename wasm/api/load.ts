// Loading models.

import { withParams } from "./binding/files.js";
import { type Expr, isExpr } from "./builder/expr.js";
import { loadExpr } from "./builder/models.js";
import { checkInteger, checkOptions, checkShape, checkString, entriesOf } from "./checks.js";
import type { NativeLoadOptions } from "./files/native.js";
import { type OpenFiles, withOpenFiles } from "./files/opening.js";
import { currentEngine } from "./init.js";
import { Model } from "./model.js";
import { bytesOfModel } from "./sources.js";
import type { LoadOptions, ModelSource, ModuleListing, OperatorInfo } from "./types.js";

type Shapes = [name: string, shapeOrExtent: number | number[]][];

function shapesOf({ shapes }: Pick<LoadOptions, "shapes">): Shapes {
  return entriesOf(shapes, "shapes").map(([name, shape]) => [
    name,
    typeof shape === "number"
      ? checkInteger(shape, 0, `the size of ${name}`)
      : checkShape(shape, `the shape of ${name}`),
  ]);
}

/** The model in a file, before any `params` are bound. */
export async function loadOpened(
  files: OpenFiles,
  source: unknown,
  external: [name: string, source: unknown][],
  options: Pick<LoadOptions, "shapes" | "module" | "tvm">,
): Promise<Model> {
  const { engine, budget } = files;
  const shapes = shapesOf(options);
  const module = options.module === undefined ? undefined : checkInteger(options.module, 0, "module");
  const tvm = options.tvm === undefined ? "" : checkString(options.tvm, "tvm");
  const [file, ...opened] = await Promise.all([
    files.openModel(source),
    ...external.map(([name, data]) => files.open(data, `the external data ${name}`)),
  ]);
  const externalData: NativeLoadOptions["externalData"] = external.map(([name], index) => [name, opened[index]]);
  const pins = {
    shapes: shapes.filter((pin): pin is [string, number[]] => Array.isArray(pin[1])),
    extents: shapes.filter((pin): pin is [string, number] => !Array.isArray(pin[1])),
  };
  return new Model(engine, engine.take(engine.native.load(file, { externalData, ...pins, module, tvm, budget })));
}

/** Takes a function from the builder, or reads a model in any format, told by its content. */
export async function load(source: ModelSource | Expr, options: LoadOptions = {}): Promise<Model> {
  const forFiles = isExpr(source) ? [] : (["externalData", "module", "tvm"] as const);
  checkOptions(options, ["params", "rename", "shapes", ...forFiles, "weightMemory"], "load");
  const engine = isExpr(source) ? source.engine : undefined;
  return withOpenFiles({ weightMemory: options.weightMemory, engine }, async (files) => {
    const model = isExpr(source)
      ? new Model(source.engine, loadExpr(source, shapesOf(options)))
      : await loadOpened(files, source, entriesOf(options.externalData, "externalData"), options);
    return withParams(model, files, options);
  });
}

/** The modules in a text that holds several, such as a log of passes. `load`'s `module` picks one. */
export async function listModules(source: ModelSource): Promise<ModuleListing[]> {
  const [bytes, engine] = await Promise.all([bytesOfModel(source), currentEngine()]);
  return engine.take(engine.native.listModules(bytes));
}

/** The files that an ONNX model keeps its tensors in, as `load`'s `externalData` names them. */
export async function listExternalData(source: ModelSource): Promise<string[]> {
  return withOpenFiles({}, async (files) => {
    const { engine } = files;
    return engine.take(engine.native.externalFiles(await files.openModel(source)));
  });
}

/** Every operator that can be run. */
export async function listOperators(): Promise<OperatorInfo[]> {
  const engine = await currentEngine();
  return engine.take(engine.native.listOperators());
}
