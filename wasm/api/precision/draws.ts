// Gives every mixed model the random numbers of the float32 run. A layer without a seed draws by its place in the
// model, which casts move, and other noise would count as error.

import type { Model } from "../model.js";
import type { Tensor } from "../types.js";

/** By a key that is the same in each form of the model. */
export type Draws = ReadonlyMap<string, Tensor>;

/** The main graph's random nodes, each under its layer and its place among that layer's. */
export function randomNodesOf(model: Model): Map<string, string> {
  const nodes = new Map<string, string>();
  for (const { name, layer } of model.nodes.filter(({ family, parent }) => family === "random" && parent === null)) {
    let place = 0;
    while (nodes.has(`${place} ${layer}`)) place++;
    nodes.set(`${place} ${layer}`, name);
  }
  return nodes;
}

/** For `set`. */
export function drawsFor(model: Model, draws: Draws): Record<string, Tensor> {
  if (draws.size === 0) return {};
  const nodes = randomNodesOf(model);
  // A layer without a name goes by its output's, which a conversion may change. Its order stays.
  const inOrder = nodes.size === draws.size ? [...nodes.values()] : [];
  const pairs = [...draws].map(([key, value], index) => [nodes.get(key) ?? inOrder[index], value] as const);
  return Object.fromEntries(pairs.filter(([node]) => node !== undefined));
}
