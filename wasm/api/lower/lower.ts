// A model's kernels as TE and TIR.

import type { NativeModel, NativeTrace } from "../native.js";
import type { Owned } from "../owned.js";
import type { NativeKernel, NativeListing } from "./native.js";
import type { LoweredKernel, LoweringStep } from "./types.js";

export const STEPS: readonly Pick<LoweringStep, "name" | "summary">[] = [
  { name: "plain", summary: "Each stage is a nest of loops: over its output, and inside those over its reduction." },
  { name: "inlined", summary: "Elementwise stages are written into their readers, which saves their buffers." },
  {
    name: "scheduled",
    summary: "Strips of neighbouring outputs are computed together. The schedule is Relayscope's, not TVM's.",
  },
];

/** A kernel without loops has its note in place of each text. */
function withListings(kernel: NativeKernel) {
  if (kernel.note === null) return kernel;
  const listing: NativeListing = {
    text: `# Not lowered: ${kernel.note.replace(/\s+/g, " ")}\n`,
    lines: kernel.nodes.map((node) => [node, [1]]),
  };
  return { ...kernel, listings: [listing, ...STEPS.map(() => listing)] };
}

function describeKernel(kernel: NativeKernel): LoweredKernel {
  const { listings, name, nodes, ...rest } = withListings(kernel);
  const [te, ...texts] = listings.map(({ text, lines }) => ({ text, lines: Object.fromEntries(lines) }));
  const steps = STEPS.map((step, index) => ({ ...step, ...texts[index] }));
  const tir = texts[texts.length - 1];
  return { name, nodes, te: te.text, tir: tir.text, lines: { te: te.lines, tir: tir.lines }, steps, ...rest };
}

export function lowerModel({ engine, handle }: Owned<NativeModel>): LoweredKernel[] {
  return engine.take(engine.native.lowerModel(handle)).map(describeKernel);
}

export function lowerRun({ engine, handle }: Owned<NativeTrace>): LoweredKernel[] {
  return engine.take(engine.native.lowerRun(handle)).map(describeKernel);
}
