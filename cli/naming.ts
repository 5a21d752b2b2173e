// Whether the command speaks of layers or of the Relay nodes inside them, and which tensors stand for the layers.
import { type LayerInfo, type Model, type NodeInfo, RelayScopeError, type Trace } from "relayscope";
import type { Option } from "./command.js";

export const NODES_OPTION = {
  nodes: { help: "Show the Relay nodes in place of the layers that they belong to" },
} satisfies Record<string, Option>;

/** One output of a layer. */
export interface LayerOutput {
  layer: LayerInfo;
  node: NodeInfo;
  /** The layer's name if this is its only output, and otherwise the tensor's. */
  name: string;
  /** The tensor's name, unless that means another tensor, as it may in the two branches of a choice. */
  tensor: string;
}

/** What the library refuses here is left for the run to explain. */
export function unlessRefused<Result>(attempt: () => Result): Result | undefined {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof RelayScopeError) return undefined;
    throw error;
  }
}

/** None for a parameter, or for a name that nothing answers to. */
export const nodeNamed = (model: Model, name: string): NodeInfo | undefined =>
  unlessRefused(() => model.nodes[model.indexOf(name)]);

/** In Relay text a node is its own layer, so there is nothing more to say of it. */
export const isOwnLayer = (node: NodeInfo, layer: LayerInfo): boolean =>
  layer.name === node.name && layer.op === node.op;

/** In the layers' order. A layer that only passes a parameter on has none, nor has one whose result a pass took away. */
export function layerOutputs(model: Model): LayerOutput[] {
  const nodes = new Map(model.nodes.map((node) => [node.name, node]));
  return model.layers.flatMap((layer): LayerOutput[] => {
    if (layer.outputs.length === 1) {
      const node = layer.result === null ? undefined : nodes.get(layer.result);
      const [tensor] = layer.outputs;
      const isNamed = tensor === layer.name || nodeNamed(model, tensor) === node;
      return node ? [{ layer, node, name: layer.name, tensor: isNamed ? tensor : layer.name }] : [];
    }
    return layer.outputs.flatMap((tensor) => {
      const node = nodeNamed(model, tensor);
      const isAnothers = layer.parent !== null && layer.nodes.length > 0 && node?.layer !== layer.name;
      return node && !isAnothers ? [{ layer, node, name: tensor, tensor }] : [];
    });
  });
}

/** The layer's outputs if `name` selects their tuple, at which a run would stop short of them. Otherwise the name. */
export function outputsNamed(model: Model, name: string): string[] {
  const layer = unlessRefused(() => model.layerOf(name));
  const isTuple = layer?.name === name && layer.outputs.length > 1 && nodeNamed(model, name)?.fields;
  return isTuple && layer.outputs.every((tensor) => nodeNamed(model, tensor)) ? layer.outputs : [name];
}

export function keptOutputs(model: Model, trace: Trace): LayerOutput[] {
  const kept = new Set(trace.names);
  return layerOutputs(model).filter(({ node }) => kept.has(node.name));
}

/** The name of a node's layer, or its own if it is in none. */
export const layerNameOf = (model: Model, name: string): string => model.layerOf(name)?.name ?? name;

/** The layers of those nodes, each once. */
export const layerNamesOf = (model: Model, nodes: readonly string[]): string[] => [
  ...new Set(nodes.map((name) => layerNameOf(model, name))),
];
