// A run's kernels as TE and TIR.
import { type LoweredKernel, type Model, RelayScopeError, type SceneRun } from "relayscope";

/** The shapes that the run gave to the inputs with open extents. */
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

const lowered = new WeakMap<Model, { shapes: string; kernels: LoweredKernel[] }>();

function kernelsOf(run: SceneRun): LoweredKernel[] {
  const shapes = shapesMet(run);
  const earlier = lowered.get(run.model);
  if (earlier?.shapes === JSON.stringify(shapes)) return earlier.kernels;
  const pinned = run.model.withShapes(shapes);
  try {
    const kernels = pinned.lower();
    lowered.set(run.model, { shapes: JSON.stringify(shapes), kernels });
    return kernels;
  } finally {
    pinned.dispose();
  }
}

/** A fused function and its call stand for their kernel too, and an input for the first that reads it. */
export function kernelOf(run: SceneRun, name: string): LoweredKernel | null {
  const all = kernelsOf(run);
  const inner = run.model.nodes.find(({ parent }) => parent === name)?.name ?? name;
  const own = all.find(({ nodes, callers }) => nodes.includes(inner) || callers.includes(name));
  return own ?? all.find(({ inputs }) => inputs.some(({ node }) => node === name)) ?? null;
}
