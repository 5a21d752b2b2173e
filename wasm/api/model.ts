// A loaded program and the values bound to it.

/// <reference lib="esnext.disposable" preserve="true" />

import { checkBeforeGenerating } from "./binding/leftovers.js";
import { bindRecord, bindSettingsOf, matchRecord, type Remarks } from "./binding/records.js";
import { type Expr, type FunctionExpr, isExpr } from "./builder/expr.js";
import { loadExpr, mainOf, sourceOf } from "./builder/models.js";
import type { SourceLanguage } from "./builder/types.js";
import {
  checkNodeName,
  checkOptions,
  checkSeed,
  checkShape,
  checkString,
  describe,
  entriesOf,
  listOf,
  refuse,
} from "./checks.js";
import type { Engine } from "./engine.js";
import { RelayScopeError } from "./errors.js";
import { lowerModel } from "./lower/lower.js";
import { type Schedule, scheduleKernel } from "./lower/schedule.js";
import type { LoweredKernel, ScheduleOptions } from "./lower/types.js";
import type { NativeModel } from "./native.js";
import { bytesOfOnnx } from "./onnx/files.js";
import type { OnnxOptions } from "./onnx/types.js";
import { Owned } from "./owned.js";
import { describeFate, describeLayerFate } from "./passes/fate.js";
import { applyPass, runPipeline } from "./passes/pipeline.js";
import type {
  CustomPassOf,
  Fate,
  PassOptions,
  PipelineOptionsOf,
  SliceOptions,
  SourceNode,
  StageOf,
} from "./passes/types.js";
import { type RunOptions, runModel } from "./run.js";
import type { Trace } from "./trace.js";
import type * as api from "./types.js";

export type CustomPass = CustomPassOf<Model>;
export type PipelineOptions = PipelineOptionsOf<Model>;
export type Stage = StageOf<Model>;

/** Immutable: a change gives a new model that shares the weights, and either may be disposed first. */
export class Model {
  /** @internal */
  readonly owned: Owned<NativeModel>;
  /** @internal */
  remarks: Remarks;
  #main: FunctionExpr | undefined;
  #nodes: readonly api.NodeInfo[] | undefined;
  #layers: readonly api.LayerInfo[] | undefined;
  #layersByName: Map<string, api.LayerInfo> | undefined;
  #params: Readonly<Record<string, api.Tensor>> | undefined;

  /** @internal */
  constructor(engine: Engine, handle: NativeModel, remarks: Remarks = { notes: [], leftovers: [] }) {
    this.remarks = remarks;
    this.owned = new Owned(engine, "model", handle);
  }

  /** What is still unbound. */
  get inputs(): api.PortInfo[] {
    return this.owned.engine.take(this.owned.handle.inputs());
  }

  /** Every parameter, bound or not. No value is copied. */
  get parameters(): api.ParameterInfo[] {
    const { engine, handle } = this.owned;
    return engine.take(engine.native.parametersOf(handle));
  }

  /** The results, with tuples flattened. */
  get outputs(): api.PortInfo[] {
    return this.owned.engine.take(this.owned.handle.outputs());
  }

  /** What was repaired, guessed, converted or left unused. */
  get warnings(): string[] {
    return [...this.owned.engine.take(this.owned.handle.warnings()), ...this.remarks.notes];
  }

  /** The nodes of the model's own file, in its order. In Relay text each line is a layer. */
  get layers(): readonly api.LayerInfo[] {
    const { engine, handle } = this.owned;
    this.#layers ??= Object.freeze(engine.take(engine.native.layers(handle)));
    return this.#layers;
  }

  /** The Relay nodes, in evaluation order. */
  get nodes(): readonly api.NodeInfo[] {
    const { engine, handle } = this.owned;
    this.#nodes ??= Object.freeze(
      engine.take(handle.nodes()).map(({ name, ...rest }, index) => ({ name, index, ...rest })),
    );
    return this.#nodes;
  }

  /** The bound tensors by name. Each is copied when it is read. */
  get params(): Readonly<Record<string, api.Tensor>> {
    const { engine, handle } = this.owned;
    if (!this.#params) {
      const getters = engine
        .take(handle.boundParameters())
        .map(({ name, id }): [string, PropertyDescriptor] => [
          name,
          { enumerable: true, get: () => engine.takeValue(this.owned.handle.boundValue(id)) },
        ]);
      this.#params = Object.freeze(Object.defineProperties({}, Object.fromEntries(getters)));
    }
    return this.#params;
  }

  /** The constants that are not scalars, in printed order. */
  get constants(): api.Tensor[] {
    return this.owned.engine.takeValue(this.owned.handle.constants()) as api.Tensor[];
  }

  /** The function, for visitors and the builder. Its expressions outlive the model, and hold no bound values. */
  get main(): FunctionExpr {
    this.#main ??= mainOf(this.owned);
    return this.#main;
  }

  /** The index in `nodes`. */
  indexOf(name: api.NodeName): number {
    const checked = checkNodeName(name);
    if (typeof checked === "string") return this.owned.engine.take(this.owned.handle.indexOf(checked));
    if (checked in this.nodes) return checked;
    throw new RelayScopeError("name", `there is no node at index ${checked}: the model has ${this.nodes.length}`);
  }

  /** The layer of that name, or the one that computes that tensor or node. `null` for a parameter. */
  layerOf(name: api.NodeName): api.LayerInfo | null {
    const { engine, handle } = this.owned;
    this.#layersByName ??= new Map(this.layers.map((layer) => [layer.name, layer]));
    const isLayer = typeof name === "string" && this.#layersByName.has(name);
    const owner = isLayer ? name : engine.take(engine.native.layerOf(handle, checkNodeName(name)));
    return owner === null ? null : (this.#layersByName.get(owner) ?? null);
  }

  /** The words for it in a report: its layer and operator, as in `conv1 (Conv)`, or a parameter's name. */
  describe(name: api.NodeName): string {
    const { engine, handle } = this.owned;
    return engine.take(engine.native.describeNode(handle, checkNodeName(name)));
  }

  /** The type of a node or parameter, as far as it is known before a run. */
  typeOf(name: string): api.TypeInfo {
    return this.owned.engine.take(this.owned.handle.nodeType(checkString(name, "the name")));
  }

  /** The names of the nodes that read a node or parameter. */
  usersOf(name: string): string[] {
    const { engine, handle } = this.owned;
    return engine.take(engine.native.usersOf(handle, checkString(name, "the name")));
  }

  /** Binds by name, undoing the printer's renaming. A record of which no name matches is an error. */
  bind(record: api.TensorRecord, options: api.BindOptions = {}): Model {
    return new Model(
      this.owned.engine,
      ...bindRecord(this.owned, this.remarks, record, bindSettingsOf(options, "bind")),
    );
  }

  /** Without the values of these parameters, which are inputs again. */
  unbind(names: string | readonly string[]): Model {
    const { engine, handle } = this.owned;
    const checked = listOf(names).map((name) => checkString(name, "each name to unbind"));
    return this.derive(engine.take(engine.native.unbind(handle, checked)));
  }

  /** The parameter that `bind` would give each key to, or `null`. It fails where `bind` would. */
  match(record: api.TensorRecord, options: api.BindOptions = {}): Record<string, string | null> {
    return matchRecord(this.owned, record, bindSettingsOf(options, "match"));
  }

  /** Binds generated values to all that is unbound, the same that `run`'s `fill` would use. */
  fill(seed: number, options: api.FillOptions = {}): Model {
    checkOptions(options, ["except"], "fill");
    const { engine, handle } = this.owned;
    const except = listOf(options.except).map((name) => checkString(name, "each name in except"));
    const filled = this.derive(engine.take(handle.fill(checkSeed(seed), except)));
    try {
      checkBeforeGenerating(this.owned, this.remarks.leftovers, () =>
        Object.keys(filled.params).filter((name) => !Object.hasOwn(this.params, name)),
      );
      return filled;
    } catch (error) {
      filled.dispose();
      throw error;
    }
  }

  /** With these inputs' open extents pinned, which `lower` needs. Nodes keep their names and lineage. */
  withShapes(shapes: Readonly<Record<string, readonly number[]>>): Model {
    const { engine, handle } = this.owned;
    const pairs = entriesOf(shapes, "the shapes").map(([name, shape]): [string, number[]] => [
      name,
      checkShape(shape, `the shape of ${name}`),
    ]);
    return this.derive(engine.take(handle.withShapes(pairs)));
  }

  /** Any parameter, bound or not, may be among the inputs. They are copied before this returns, and runs may overlap. */
  async run(inputs: api.TensorRecord = {}, options: RunOptions = {}): Promise<Trace> {
    return runModel(this.owned, this.remarks, () => this.nodes, inputs, options);
  }

  /** Relay text that `load` reads back to an equal model. Bound parameters print as parameters. */
  toText(options: api.TextOptions = {}): string {
    checkOptions(options, ["types", "metadata"], "toText");
    const { types = true, metadata = true } = options;
    return this.owned.engine.take(this.owned.handle.toText(Boolean(types), Boolean(metadata)));
  }

  /** Bound parameters become initializers. Layers that came from ONNX and are unchanged are written as they came. */
  toOnnx(options: OnnxOptions = {}): Uint8Array<ArrayBuffer> {
    const { engine, handle } = this.owned;
    return bytesOfOnnx(engine, () => engine.take(engine.native.onnxFileOf(handle)), options);
  }

  /** The program as short Relay text, with the line on which the printer put each node and parameter. */
  toListing(): api.Listing {
    const { engine, handle } = this.owned;
    return engine.take(engine.native.toListing(handle));
  }

  /** Another function, such as a mutator makes of `main`, with the values of the parameters that it still has. */
  withMain(main: Expr): Model {
    const { engine, handle } = this.owned;
    if (!isExpr(main)) refuse(`withMain needs a function from the builder, but is given ${describe(main)}`);
    if (main.engine !== engine) refuse("withMain needs a function made since the last init() changed the build");
    return this.derive(
      engine.holding((hold) => engine.take(engine.native.succeedModel(handle, hold(loadExpr(main, []))))),
    );
  }

  /** The result followed by those nodes, as one flat tuple. */
  withOutputs(names: api.NodeName | readonly api.NodeName[]): Model {
    const { engine, handle } = this.owned;
    if (names === undefined) refuse("withOutputs needs the names of nodes");
    return this.derive(engine.take(engine.native.withOutputs(handle, listOf(names).map(this.#nameOf))));
  }

  /** The part between nodes. Parameters that it does not need are left out. */
  slice(options: SliceOptions): Model {
    checkOptions(options, ["from", "to"], "slice");
    const { engine, handle } = this.owned;
    const from = listOf(options.from).map(this.#nameOf);
    const to = listOf(options.to).map(this.#nameOf);
    return this.derive(engine.take(engine.native.sliceModel(handle, from, to)));
  }

  /** One pass, by TVM's name for it, with TVM's defaults at `opt_level` 3. */
  apply(pass: string, options: PassOptions = {}): Model {
    return applyPass<Model>(this, pass, options).model;
  }

  /** The source, then its bound parameters as constants, then each pass in TVM's order. */
  pipeline(options: PipelineOptions = {}): Stage[] {
    const stages = runPipeline<Model>(this, options);
    // A custom pass may have made its model from scratch.
    for (const { model } of stages) model.remarks = this.remarks;
    return stages;
  }

  /** Whether the programs are the same but for names and bindings, with floats within 1e-5, relative. */
  equals(other: Model): boolean {
    const { engine, handle } = this.owned;
    return engine.take(engine.native.modelsEqual(handle, this.#handleBeside(other, "equals")));
  }

  /** The nodes of the loaded model that a node of this one came from. */
  sourcesOf(name: api.NodeName): SourceNode[] {
    const { engine, handle } = this.owned;
    return engine.take(engine.native.sourcesOf(handle, this.#nameOf(name)));
  }

  /** What became of a node of this model in one that was derived from it. */
  fateOf(name: api.NodeName, later: Model): Fate {
    const { engine, handle } = this.owned;
    const node = this.#nameOf(name);
    const fate = engine.take(engine.native.fateOf(handle, node, this.#handleBeside(later, "fateOf")));
    const layer = this.layerOf(node);
    const isOfFile = layer && (layer.name !== layer.result || layer.op !== this.nodes[this.indexOf(layer.name)].op);
    const inLayers = isOfFile && typeof name === "string" && !name.startsWith("%");
    return { ...fate, message: inLayers ? describeLayerFate(layer, fate, later) : describeFate(node, fate) };
  }

  /** Code that builds the model: a module for `relay`, or `def build(constants)` for TVM's Python. */
  toSource(language: SourceLanguage = "js"): string {
    return sourceOf(this.owned, language);
  }

  /** Each fused function, and each operator outside one, as TE and TIR. It does not fuse: apply FuseOps for that. */
  lower(): LoweredKernel[] {
    return lowerModel(this.owned);
  }

  /** The loops of one of `lower()`'s kernels, to rearrange and evaluate. */
  schedule(kernel: LoweredKernel | string, options: ScheduleOptions = {}): Schedule {
    return scheduleKernel(this.owned, kernel, options);
  }

  /** Frees it. Its traces, and models made from it, go on working. */
  dispose(): void {
    this.#main = undefined;
    this.owned.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** @internal */
  derive(handle: NativeModel): Model {
    return new Model(this.owned.engine, handle, this.remarks);
  }

  readonly #nameOf = (name: api.NodeName): string =>
    typeof name === "string" ? name : this.nodes[this.indexOf(name)].name;

  #handleBeside(other: Model, call: string): NativeModel {
    if (!(other instanceof Model)) refuse(`${call} needs a model, but is given ${describe(other)}`);
    if (other.owned.engine !== this.owned.engine)
      refuse(`${call} needs a model loaded since the last init() changed the build`);
    return other.owned.handle;
  }
}

/** How many calls of operators the model's program has: those that its text shows. */
export function countCalls(model: Model): number {
  if (!(model instanceof Model)) refuse(`countCalls takes a model, but is given ${describe(model)}`);
  const { engine, handle } = model.owned;
  return engine.take(engine.native.countCalls(handle));
}
