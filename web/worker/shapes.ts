// What a model with open extents is for the shapes that a run gave it.
import type { Model, SceneRun } from "relayscope";

function shapesMet({ model, trace }: SceneRun): Record<string, number[]> {
  const open = model.inputs.filter(({ shape }) => shape?.some((extent) => typeof extent !== "number"));
  // A run that stops early may not need them all.
  return Object.fromEntries(
    open.filter(({ name }) => trace.has(name)).map(({ name }) => [name, trace.get(name).shape]),
  );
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
