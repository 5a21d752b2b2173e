// A run's kernels as TE and TIR.
import type { LoweredKernel, SceneRun, Trace } from "relayscope";

const lowered = new WeakMap<Trace, LoweredKernel[]>();

/** A fused function and its call stand for their kernel too, and an input for the first that reads it. */
export function kernelOf(run: SceneRun, name: string): LoweredKernel | null {
  const all = lowered.get(run.trace) ?? run.trace.lower();
  lowered.set(run.trace, all);
  const inner = run.model.nodes.find(({ parent }) => parent === name)?.name ?? name;
  const own = all.find(({ nodes, callers }) => nodes.includes(inner) || callers.includes(name));
  return own ?? all.find(({ inputs }) => inputs.some(({ node }) => node === name)) ?? null;
}
