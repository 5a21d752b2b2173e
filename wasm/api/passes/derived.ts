// Models cut from a model, and how two models are related.
import { type Expr, isExpr } from "../builder/expr.js";
import { loadExpr } from "../builder/models.js";
import { checkOptions, describe, listOf, refuse } from "../checks.js";
import { Model } from "../model.js";
import type { NativeModel } from "../native.js";
import type { NodeName } from "../types.js";
import { describeFate } from "./fate.js";
import type { Fate, SliceOptions, SourceNode } from "./types.js";

type Names = NodeName | readonly NodeName[] | undefined;

const nameIn = (model: Model, name: NodeName) =>
  typeof name === "string" ? name : model.nodes[model.indexOf(name)].name;
const namesIn = (model: Model, names: Names) => listOf(names).map((name) => nameIn(model, name));

function handleBeside(model: Model, other: Model, call: string): NativeModel {
  if (!(other instanceof Model)) refuse(`${call} needs a model, but is given ${describe(other)}`);
  if (other.owned.engine !== model.owned.engine)
    refuse(`${call} needs a model loaded since the last init() changed the build`);
  return other.owned.handle;
}

export function withMain({ owned: { engine, handle } }: Model, main: Expr): Model {
  if (!isExpr(main)) refuse(`withMain needs a function from the builder, but is given ${describe(main)}`);
  if (main.engine !== engine) refuse("withMain needs a function made since the last init() changed the build");
  const derived = engine.holding((hold) => engine.take(engine.native.succeedModel(handle, hold(loadExpr(main, [])))));
  return new Model(engine, derived);
}

export function withOutputs(model: Model, names: Names): Model {
  const { engine, handle } = model.owned;
  if (names === undefined) refuse("withOutputs needs the names of nodes");
  return new Model(engine, engine.take(engine.native.withOutputs(handle, namesIn(model, names))));
}

export function slice(model: Model, options: SliceOptions): Model {
  checkOptions(options, ["from", "to"], "slice");
  const { engine, handle } = model.owned;
  const [from, to] = [namesIn(model, options.from), namesIn(model, options.to)];
  return new Model(engine, engine.take(engine.native.sliceModel(handle, from, to)));
}

export function equals(model: Model, other: Model): boolean {
  const { engine, handle } = model.owned;
  return engine.take(engine.native.modelsEqual(handle, handleBeside(model, other, "equals")));
}

export function sourcesOf(model: Model, name: NodeName): SourceNode[] {
  const { engine, handle } = model.owned;
  return engine.take(engine.native.sourcesOf(handle, nameIn(model, name)));
}

export function fateOf(model: Model, node: NodeName, later: Model): Fate {
  const { engine, handle } = model.owned;
  const name = nameIn(model, node);
  const fate = engine.take(engine.native.fateOf(handle, name, handleBeside(model, later, "fateOf")));
  return { ...fate, message: describeFate(name, fate) };
}
