// A loaded program and the values bound to it.

/// <reference lib="esnext.disposable" preserve="true" />

import { checkBeforeGenerating } from "./binding/leftovers.js";
import { bindRecord, bindSettingsOf, matchRecord, type Remarks } from "./binding/records.js";
import type { Expr, FunctionExpr, SourceLanguage } from "./builder/index.js";
import { mainOf, sourceOf } from "./builder/models.js";
import { checkNodeName, checkOptions, checkSeed, checkShape, checkString, entriesOf, listOf } from "./checks.js";
import type { Engine } from "./engine.js";
import { RelayScopeError } from "./errors.js";
import { lowerModel } from "./lower/lower.js";
import { type Schedule, scheduleKernel } from "./lower/schedule.js";
import type { LoweredKernel, ScheduleOptions } from "./lower/types.js";
import type { NativeModel } from "./native.js";
import { Owned } from "./owned.js";
import * as derived from "./passes/derived.js";
import { applyPass, runPipeline } from "./passes/pipeline.js";
import type { Fate, PassOptions, PipelineOptions, SliceOptions, SourceNode, Stage } from "./passes/types.js";
import { runModel } from "./run.js";
import type { Trace } from "./trace.js";
import type * as api from "./types.js";

/** Immutable: a change gives a new model that shares the weights, and either may be disposed first. */
export class Model {
  /** @internal */
  readonly owned: Owned<NativeModel>;
  /** @internal */
  remarks: Remarks;
  #main: FunctionExpr | undefined;
  #nodes: readonly api.NodeInfo[] | undefined;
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

  /** The results, with tuples flattened. */
  get outputs(): api.PortInfo[] {
    return this.owned.engine.take(this.owned.handle.outputs());
  }

  /** What was repaired, guessed, converted or left unused. */
  get warnings(): string[] {
    return [...this.owned.engine.take(this.owned.handle.warnings()), ...this.remarks.notes];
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

  /** The type of a node or parameter, as far as it is known before a run. */
  typeOf(name: string): api.TypeInfo {
    return this.owned.engine.take(this.owned.handle.nodeType(checkString(name, "the name")));
  }

  /** Binds by name, undoing the printer's renaming. A record of which no name matches is an error. */
  bind(record: api.TensorRecord, options: api.BindOptions = {}): Model {
    return new Model(
      this.owned.engine,
      ...bindRecord(this.owned, this.remarks, record, bindSettingsOf(options, "bind")),
    );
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
    const filled = new Model(engine, engine.take(handle.fill(checkSeed(seed), except)), this.remarks);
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
    return new Model(engine, engine.take(handle.withShapes(pairs)), this.remarks);
  }

  /** Any parameter, bound or not, may be among the inputs. They are copied before this returns, and runs may overlap. */
  async run(inputs: api.TensorRecord = {}, options: api.RunOptions = {}): Promise<Trace> {
    return runModel(this.owned, this.remarks, () => this.nodes, inputs, options);
  }

  /** Relay text that `load` reads back to an equal model. Bound parameters print as parameters. */
  toText(options: api.TextOptions = {}): string {
    checkOptions(options, ["types", "metadata"], "toText");
    const { types = true, metadata = true } = options;
    return this.owned.engine.take(this.owned.handle.toText(Boolean(types), Boolean(metadata)));
  }

  /** Another function, such as a mutator makes of `main`, with the values of the parameters that it still has. */
  withMain(main: Expr): Model {
    return this.#passOn(derived.withMain(this, main));
  }

  /** The result followed by those nodes, as one flat tuple. */
  withOutputs(names: api.NodeName | readonly api.NodeName[]): Model {
    return this.#passOn(derived.withOutputs(this, names));
  }

  /** The part between nodes. Parameters that it does not need are left out. */
  slice(options: SliceOptions): Model {
    return this.#passOn(derived.slice(this, options));
  }

  /** One pass, by TVM's name for it, with TVM's defaults at `opt_level` 3. */
  apply(pass: string, options: PassOptions = {}): Model {
    return this.#passOn(applyPass(this, pass, options).model);
  }

  /** The source, then its bound parameters as constants, then each pass in TVM's order. */
  pipeline(options: PipelineOptions = {}): Stage[] {
    return runPipeline(this, options).map((stage) => ({ ...stage, model: this.#passOn(stage.model) }));
  }

  /** Whether the programs are the same but for names and bindings, with floats within 1e-5, relative. */
  equals(other: Model): boolean {
    return derived.equals(this, other);
  }

  /** The nodes of the loaded model that a node of this one came from. */
  sourcesOf(name: api.NodeName): SourceNode[] {
    return derived.sourcesOf(this, name);
  }

  /** What became of a node of this model in one that was derived from it. */
  fateOf(name: api.NodeName, later: Model): Fate {
    return derived.fateOf(this, name, later);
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

  #passOn(successor: Model): Model {
    successor.remarks = this.remarks;
    return successor;
  }
}
