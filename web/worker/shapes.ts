// What a model with open extents is for the shapes that a run gave it.
import { type Model, RelayScopeError, type SceneRun } from "relayscope";

function shapesMet({ model, trace }: SceneRun): Record<string, number[]> {
  const open = model.inputs.filter(({ shape }) => shape?.some((extent) => typeof extent !== "number"));
  const entries = open.flatMap(({ name }) => {
    try {
      return [[name, trace.get(name).shape]];
    } catch (error) {
      // A run that stops early may not need it.
      if (error instanceof RelayScopeError && error.code !== "memory") return [];
      throw error;
    }
  });
  return Object.fromEntries(entries);
}

/** Makes a function that reads a run's model with those shapes pinned, and remembers that until they change. */
export function forShapesMet<T>(read: (pinned: Model) => T): (run: SceneRun) => T {
  const known = new WeakMap<Model, { key: string; value: T }>();
  return (run) => {
    const shapes = shapesMet(run);
    const [key, earlier] = [JSON.stringify(shapes), known.get(run.model)];
    if (earlier?.key === key) return earlier.value;
    const pinned = Object.keys(shapes).length > 0 ? run.model.withShapes(shapes) : run.model;
    try {
      const value = read(pinned);
      known.set(run.model, { key, value });
      return value;
    } finally {
      if (pinned !== run.model) pinned.dispose();
    }
  };
}
