// What became of a node, in words.

import { listSome } from "../words.js";
import type { Fate } from "./types.js";

const MOST_NAMED = 6;

export function describeFate(name: string, { kind, nodes, holder, kernels }: Omit<Fate, "message">): string {
  const value = holder === null ? "; no node has its value" : holder === name ? "" : `; ${holder} has its value`;
  const phrases: Record<Fate["kind"], string> = {
    kept: holder === name ? "is kept" : `is kept, as ${holder}`,
    rewritten: `was rewritten as ${listSome(nodes, MOST_NAMED)}${nodes.length > 1 || holder === null ? value : ""}`,
    fused: `was fused into the kernel that ${listSome(kernels, MOST_NAMED)} calls${value}`,
    folded: "was folded into a constant",
    removed: "was removed",
  };
  return `${name} ${phrases[kind]}`;
}
