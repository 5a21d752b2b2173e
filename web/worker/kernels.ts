// A run's kernels as TE and TIR.
import type { LoweredKernel, SceneRun } from "relayscope";
import { forShapesMet } from "./shapes.js";

const kernelsOf = forShapesMet((model) => model.lower());

/** A fused function and its call stand for their kernel too, and an input for the first that reads it. */
export function kernelOf(run: SceneRun, name: string): LoweredKernel | null {
  const all = kernelsOf(run);
  const inner = run.model.nodes.find(({ parent }) => parent === name)?.name ?? name;
  const own = all.find(({ nodes, callers }) => nodes.includes(inner) || callers.includes(name));
  return own ?? all.find(({ inputs }) => inputs.some(({ node }) => node === name)) ?? null;
}
