// The model that the page shows, as one that can be written or studied by itself.
import type { Model, Scene, SceneRun, Value } from "relayscope";
import type { Item } from "../panels.js";
import { learntInputs } from "./items.js";

export type ShownRun = SceneRun & { scene: Scene; items: Item[] };

/** A parameter's value in the run without edits. */
const valueIn = ({ original, trace }: SceneRun, name: string): Value => (original ?? trace).get<Value>(name);

/** The run's values for a model's inputs. It has none for an input that it did not need. */
export function inputsIn(run: SceneRun, model: Model): Record<string, Value> {
  const known = model.inputs.filter(({ name }) => (run.original ?? run.trace).has(name));
  return Object.fromEntries(known.map(({ name }) => [name, valueIn(run, name)]));
}

/**
 * The items call all that a file of several tensors binds a weight, but such a file may hold the inputs. Whatever
 * replaces a value of the model's own file is a weight.
 */
function inputsOf({ items, bindings: all, declaredInputs, model, source }: ShownRun): Set<string> {
  const { nodes, parameters } = source?.model ?? model;
  const declared = new Set(declaredInputs);
  const bindings = all.filter(({ parameter }) => declared.has(parameter));
  const learnt = new Set(nodes.flatMap(learntInputs));
  const weightEnding = parameters.length > declared.size ? /\.params$/i : /\.(params|safetensors)$/i;
  const isOfWeights = ({ file, parameter }: (typeof bindings)[number]) =>
    learnt.has(parameter) || weightEnding.test(file);
  const weightFiles = new Set(bindings.filter(isOfWeights).map(({ fileIndex }) => fileIndex));
  const inputs = new Set([
    ...items.flatMap(({ name, role }) => (role === "input" && declared.has(name) ? name : [])),
    ...bindings.flatMap(({ fileIndex, parameter }) => (weightFiles.has(fileIndex) ? [] : parameter)),
  ]);
  if (inputs.size > 0) return inputs;
  // One file has the input beside the weights.
  const bound = new Set(bindings.map(({ parameter }) => parameter));
  const operands = nodes.flatMap((node) => node.inputs.filter((name) => bound.has(name) && !learnt.has(name)));
  return new Set(operands.slice(0, 1));
}

/**
 * At its stage, up to its stops, and without edits. Its inputs are unbound, even those that a file gave. Its weights are
 * bound, but for the generated ones if those are not wanted. It is the caller's to dispose.
 */
export function shownModel(run: ShownRun, withGenerated = true): Model {
  const { until, inputs: given } = run.scene;
  const cut = until.length > 0 ? run.model.slice({ to: until }) : undefined;
  let open: Model | undefined;
  try {
    const inputs = inputsOf(run);
    const generated = new Set(withGenerated ? generatedIn(run, cut ?? run.model, "weight") : []);
    const used = (cut ?? run.model).parameters.map(({ name }) => name);
    open = (cut ?? run.model).unbind(used.filter((name) => inputs.has(name)));
    const added = used.filter((name) => !inputs.has(name) && (Object.hasOwn(given, name) || generated.has(name)));
    return open.bind(Object.fromEntries(added.map((name) => [name, valueIn(run, name)])));
  } finally {
    cut?.dispose();
    open?.dispose();
  }
}

/** The inputs that the stage holds as constants, since `BindParams` took their file for one of weights. */
export function foldedInputs(run: ShownRun): string[] {
  const left = new Set(run.model.parameters.map(({ name }) => name));
  return [...inputsOf(run)].filter((name) => !left.has(name));
}

/** Those of a model's parameters that the run generated. */
export function generatedIn({ items }: ShownRun, model: Model, role: Item["role"]): string[] {
  const used = new Set(model.parameters.map(({ name }) => name));
  return items.flatMap((item) => (item.generated && item.role === role && used.has(item.name) ? item.name : []));
}
