// What became of a node or a layer, in words.

import type { LayerInfo, NodeInfo } from "../types.js";
import { listSome } from "../words.js";
import type { Fate } from "./types.js";

const MOST_NAMED = 6;
const GONE = { folded: "was folded into a constant", removed: "was removed" };

interface Later {
  nodes: readonly NodeInfo[];
  layerOf(name: string): LayerInfo | null;
  describe(name: string): string;
}

export function describeFate(name: string, { kind, nodes, holder, kernels }: Omit<Fate, "message">): string {
  const value = holder === null ? "; no node has its value" : holder === name ? "" : `; ${holder} has its value`;
  const phrases: Record<Fate["kind"], string> = {
    kept: holder === name ? "is kept" : `is kept, as ${holder}`,
    rewritten: `was rewritten as ${listSome(nodes, MOST_NAMED)}${nodes.length > 1 || holder === null ? value : ""}`,
    fused: `was fused into the kernel that ${listSome(kernels, MOST_NAMED)} calls${value}`,
    ...GONE,
  };
  return `${name} ${phrases[kind]}`;
}

/** The same for a layer of a file, in terms of the later model's layers. */
export function describeLayerFate(
  layer: LayerInfo,
  { kind, nodes, holder, kernels }: Omit<Fate, "message">,
  later: Later,
): string {
  const others = (names: string[]) => {
    const described = names
      .filter((name) => later.layerOf(name)?.name !== layer.name)
      .map((name) => later.describe(name));
    return listSome([...new Set(described)], MOST_NAMED);
  };
  const working = new Set(nodes);
  const operators = later.nodes
    .filter((node) => working.has(node.name) && node.layer === layer.name)
    .map(({ op }) => op);
  const changes = [
    operators.length > 0 && `rewritten as ${listSome(operators, MOST_NAMED)}`,
    others(nodes) && `merged into ${others(nodes)}`,
  ];
  const value = holder === null ? "; its own result is no longer computed" : "";
  const phrases: Record<Fate["kind"], string> = {
    kept: others(nodes) ? `is kept, as ${others(nodes)}` : "is kept",
    rewritten: `was ${changes.filter(Boolean).join(" and ")}${value}`,
    fused: `${others(kernels) ? `was fused into the kernel of ${others(kernels)}` : "became a fused kernel"}${value}`,
    ...GONE,
  };
  return `${layer.name} (${layer.op}) ${phrases[kind]}`;
}
