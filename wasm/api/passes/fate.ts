// What became of a node, in words.

import type { Fate } from "./types.js";

const MOST_NAMED = 6;

function listed(names: string[]): string {
  const more = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}

export function describeFate(name: string, { kind, nodes, holder, kernels }: Omit<Fate, "message">): string {
  const value = holder === null ? "; no node has its value" : holder === name ? "" : `; ${holder} has its value`;
  const phrases: Record<Fate["kind"], string> = {
    kept: holder === name ? "is kept" : `is kept, as ${holder}`,
    rewritten: `was rewritten as ${listed(nodes)}${nodes.length > 1 || holder === null ? value : ""}`,
    fused: `was fused into the kernel that ${listed(kernels)} calls${value}`,
    folded: "was folded into a constant",
    removed: "was removed",
  };
  return `${name} ${phrases[kind]}`;
}
