// A loaded program and the values bound to it.

/// <reference lib="esnext.disposable" preserve="true" />

import { type Expr, isExpr } from "./builder/expr.js";
import type { FunctionExpr, SourceLanguage } from "./builder/index.js";
import { loadExpr, mainOf, sourceOf } from "./builder/models.js";
import { checkNodeName, checkOptions, checkSeed, checkString, describe, entriesOf, listOf, refuse } from "./checks.js";
import type { Engine, Hold } from "./engine.js";
import { RelayScopeError } from "./errors.js";
import { addEntries } from "./inputs.js";
import { lowerModel } from "./lower/lower.js";
import { type Schedule, scheduleKernel } from "./lower/schedule.js";
import type { LoweredKernel, ScheduleOptions } from "./lower/types.js";
import type { NativeModel, NativeRecord } from "./native.js";
import { Owned } from "./owned.js";
import { describeFate } from "./passes/fate.js";
import { applyPass, runPipeline } from "./passes/pipeline.js";
import type { Fate, PassOptions, PipelineOptions, SliceOptions, SourceNode, Stage } from "./passes/types.js";
import { finishRun, nativeOptionsOf } from "./run.js";
import type { Trace } from "./trace.js";
import type * as api from "./types.js";

/** Immutable: a change gives a new model that shares the weights, and either may be disposed first. */
export class Model {
  /** @internal */
  readonly owned: Owned<NativeModel>;
  #main: FunctionExpr | undefined;
  #nodes: readonly api.NodeInfo[] | undefined;
  #params: Readonly<Record<string, api.Tensor>> | undefined;

  /** @internal */
  constructor(engine: Engine, handle: NativeModel) {
    this.owned = new Owned(engine, "model", handle);
  }

  /** What is still unbound. */
  get inputs(): api.PortInfo[] {
    return this.owned.engine.take(this.owned.handle.inputs());
  }

  /** The results, with tuples flattened. */
  get outputs(): api.PortInfo[] {
    return this.owned.engine.take(this.owned.handle.outputs());
  }

  /** What was repaired, guessed or left unused. */
  get warnings(): string[] {
    return this.owned.engine.take(this.owned.handle.warnings());
  }

  /** In evaluation order. */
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

  /** Binds by name, undoing the printer's renaming. A record of which no name matches is an error. */
  bind(record: api.TensorRecord, options: api.BindOptions = {}): Model {
    return new Model(this.owned.engine, this.#offer("bind", record, options));
  }

  /** The parameter that `bind` would give each key to, or `null`. It fails where `bind` would. */
  match(record: api.TensorRecord, options: api.BindOptions = {}): Record<string, string | null> {
    const parameters = this.#offer("match", record, options);
    return Object.fromEntries(Object.keys(record).map((key, index) => [key, parameters[index]]));
  }

  /** Binds generated values to all that is unbound, the same that `run`'s `fill` would use. */
  fill(seed: number, options: api.FillOptions = {}): Model {
    checkOptions(options, ["except"], "fill");
    const { engine, handle } = this.owned;
    const except = listOf(options.except).map((name) => checkString(name, "each name in except"));
    return new Model(engine, engine.take(handle.fill(checkSeed(seed), except)));
  }

  /** Any parameter, bound or not, may be among the inputs. They are copied before this returns, and runs may overlap. */
  async run(inputs: api.TensorRecord = {}, options: api.RunOptions = {}): Promise<Trace> {
    const { engine, handle } = this.owned;
    const nativeOptions = nativeOptionsOf(options, engine, () => this.nodes);
    const run = engine.holding((hold) => {
      const given = this.#parameters(entriesOf(inputs, "the inputs"), [], hold);
      const replaced = entriesOf(options.set, "set");
      const set = addEntries(engine, hold(new engine.native.Record()), replaced, (index) =>
        engine.take(handle.nodeType(replaced[index][0])),
      );
      return engine.take(engine.native.beginRun(handle, given, set, nativeOptions));
    });
    return finishRun(engine, run, options);
  }

  /** Relay text that `load` reads back to an equal model. Bound parameters print as parameters. */
  toText(options: api.TextOptions = {}): string {
    checkOptions(options, ["types", "metadata"], "toText");
    const { types = true, metadata = true } = options;
    return this.owned.engine.take(this.owned.handle.toText(Boolean(types), Boolean(metadata)));
  }

  /** Another function, such as a mutator makes of `main`, with the values of the parameters that it still has. */
  withMain(main: Expr): Model {
    const { engine, handle } = this.owned;
    if (!isExpr(main)) refuse(`withMain needs a function from the builder, but is given ${describe(main)}`);
    if (main.engine !== engine) refuse("withMain needs a function made since the last init() changed the build");
    const derive = (hold: Hold) => engine.take(engine.native.succeedModel(handle, hold(loadExpr(main, []))));
    return new Model(engine, engine.holding(derive));
  }

  /** The result followed by those nodes, as one flat tuple. */
  withOutputs(names: api.NodeName | readonly api.NodeName[]): Model {
    const { engine, handle } = this.owned;
    if (names === undefined) refuse("withOutputs needs the names of nodes");
    return new Model(engine, engine.take(engine.native.withOutputs(handle, this.#namesOf(names))));
  }

  /** The part between nodes. Parameters that it does not need are left out. */
  slice(options: SliceOptions): Model {
    checkOptions(options, ["from", "to"], "slice");
    const { engine, handle } = this.owned;
    const [from, to] = [this.#namesOf(options.from), this.#namesOf(options.to)];
    return new Model(engine, engine.take(engine.native.sliceModel(handle, from, to)));
  }

  /** One pass, by TVM's name for it, with TVM's defaults at `opt_level` 3. */
  apply(pass: string, options: PassOptions = {}): Model {
    return applyPass(this, pass, options).model;
  }

  /** The source, then its bound parameters as constants, then each pass in TVM's order. */
  pipeline(options: PipelineOptions = {}): Stage[] {
    return runPipeline(this, options);
  }

  /** Whether the programs are the same but for names and bindings, with floats within 1e-5, relative. */
  equals(other: Model): boolean {
    const { engine, handle } = this.owned;
    return engine.take(engine.native.modelsEqual(handle, this.#handleOf(other, "equals")));
  }

  /** The nodes of the loaded model that a node of this one came from. */
  sourcesOf(name: api.NodeName): SourceNode[] {
    const { engine, handle } = this.owned;
    return engine.take(engine.native.sourcesOf(handle, this.#nameOf(name)));
  }

  /** What became of a node of this model in one that was derived from it. */
  fateOf(name: api.NodeName, later: Model): Fate {
    const { engine, handle } = this.owned;
    const fate = engine.take(engine.native.fateOf(handle, this.#nameOf(name), this.#handleOf(later, "fateOf")));
    return { ...fate, message: describeFate(this.#nameOf(name), fate) };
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

  #nameOf(name: api.NodeName): string {
    return typeof name === "string" ? name : this.nodes[this.indexOf(name)].name;
  }

  #namesOf(names: api.NodeName | readonly api.NodeName[] | undefined): string[] {
    return listOf(names).map((name) => this.#nameOf(name));
  }

  #handleOf(other: Model, call: string): NativeModel {
    if (!(other instanceof Model)) refuse(`${call} needs a model, but is given ${describe(other)}`);
    if (other.owned.engine !== this.owned.engine)
      refuse(`${call} needs a model loaded since the last init() changed the build`);
    return other.owned.handle;
  }

  #offer(call: "bind", record: api.TensorRecord, options: api.BindOptions): NativeModel;
  #offer(call: "match", record: api.TensorRecord, options: api.BindOptions): (string | null)[];
  #offer(call: "bind" | "match", record: api.TensorRecord, options: api.BindOptions): unknown {
    checkOptions(options, ["rename"], call);
    const { engine, handle } = this.owned;
    const rename = entriesOf(options.rename, "rename");
    for (const [key, name] of rename) checkString(name, `the new name of ${key}`);
    const entries = entriesOf(record ?? null, `the record to ${call}`);
    return engine.holding((hold) =>
      engine.take<unknown>(handle[call](this.#parameters(entries, rename, hold), rename)),
    );
  }

  #parameters(entries: [string, unknown][], rename: [string, string][], hold: Hold): NativeRecord {
    const { engine, handle } = this.owned;
    let types: (api.TypeInfo | null)[] | undefined;
    return addEntries(engine, hold(new engine.native.Record()), entries, (index) => {
      types ??= engine.take(
        handle.parameterTypes(
          entries.map(([name]) => name),
          rename,
        ),
      );
      return types[index];
    });
  }
}
