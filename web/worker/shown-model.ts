// The model that the page shows, as one that can be written or studied by itself.
import type { Model, Scene, SceneRun, Value } from "relayscope";
import type { Item } from "../panels.js";

export type ShownRun = SceneRun & { scene: Scene; items: Item[] };

/** A parameter's value in the run without edits. */
export const valueIn = ({ original, trace }: SceneRun, name: string): Value => (original ?? trace).get<Value>(name);

/**
 * At its stage, up to its stops, and without edits. Its inputs are unbound, even those that a file gave. Its weights are
 * bound, but for the generated ones if those are not wanted. It is the caller's to dispose.
 */
export function shownModel(run: ShownRun, withGenerated = true): Model {
  const { until, inputs } = run.scene;
  const cut = until.length > 0 ? run.model.slice({ to: until }) : undefined;
  let open: Model | undefined;
  try {
    const used = new Set((cut ?? run.model).parameters.map(({ name }) => name));
    const parameters = run.items.filter(({ name, role }) => role !== "node" && used.has(name));
    open = (cut ?? run.model).unbind(parameters.flatMap(({ name, role }) => (role === "input" ? name : [])));
    const added = parameters.filter(
      ({ name, role, generated }) => role === "weight" && (Object.hasOwn(inputs, name) || (generated && withGenerated)),
    );
    return open.bind(Object.fromEntries(added.map(({ name }) => [name, valueIn(run, name)])));
  } finally {
    cut?.dispose();
    open?.dispose();
  }
}

/** Those of a shown model's parameters that the run generated. */
export function generatedIn({ items }: ShownRun, model: Model, role: Item["role"]): string[] {
  const used = new Set(model.parameters.map(({ name }) => name));
  return items.flatMap((item) => (item.generated && item.role === role && used.has(item.name) ? item.name : []));
}
