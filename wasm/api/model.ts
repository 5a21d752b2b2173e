// A loaded program and the values bound to it.

/// <reference lib="esnext.disposable" preserve="true" />

import { checkNodeName, checkOptions, checkSeed, checkString, entriesOf, listOf } from "./checks.js";
import type { Engine, Hold } from "./engine.js";
import { RelayScopeError } from "./errors.js";
import { addEntries } from "./inputs.js";
import type { NativeModel, NativeRecord } from "./native.js";
import { Owned } from "./owned.js";
import { finishRun, nativeOptionsOf } from "./run.js";
import type { Trace } from "./trace.js";
import type * as api from "./types.js";

/** Immutable: a change gives a new model that shares the weights, and either may be disposed first. */
export class Model {
  /** @internal */
  readonly owned: Owned<NativeModel>;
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

  /** Frees it. Its traces, and models made from it, go on working. */
  dispose(): void {
    this.owned.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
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
