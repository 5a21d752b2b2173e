// A run as the layers of the user's own file, with the Relay nodes inside each left out.
import type { Item } from "../panels.js";
import { entry } from "./maps.js";

/** Whether it is a step inside a layer, whose value the user's file has no name for. */
export const isInner = ({ layerOp, layer, label, name }: Item): boolean =>
  layerOp !== undefined && label === name && label !== layer;

/** What the scene keeps, since it means the same whether layers or nodes are shown. */
export const nodeNameOf = (item: Item): string => (item.node ?? item).name;

/** The nodes of these families only help a layer's own work. */
const HELPING: Item["family"][] = [
  null,
  "movement",
  "identity",
  "creation",
  "indexing",
  "arithmetic",
  "logic",
  "quantization",
];

/** What a layer takes from all its nodes: their time, and the family and attributes of the one that does its work. */
function summarise(nodes: Item[]): Pick<Item, "family" | "attributes" | "milliseconds"> {
  const calls = nodes.filter(({ family }) => family !== null);
  const main =
    calls.find(({ family }) => family === "convolution" || family === "product" || family === "pooling") ??
    (calls.length === 1 ? calls[0] : undefined);
  const times = nodes.flatMap(({ milliseconds }) => milliseconds ?? []);
  return {
    family: (main ?? calls.find(({ family }) => !HELPING.includes(family)) ?? calls.at(-1))?.family ?? null,
    attributes: main?.attributes ?? {},
    milliseconds: times.length > 0 ? times.reduce((sum, time) => sum + time) : undefined,
  };
}

/** What a node reads, seen through inner nodes, in the order of the operands. */
function outerInputs(node: Item, byName: Map<string, Item>): string[] {
  const seen = new Set<string>();
  const found: string[] = [];
  const waiting = node.inputs.toReversed();
  for (let name = waiting.pop(); name !== undefined; name = waiting.pop()) {
    if (seen.has(name)) continue;
    seen.add(name);
    const input = byName.get(name);
    if (input && isInner(input)) for (const next of input.inputs.toReversed()) waiting.push(next);
    else found.push(input?.label ?? name);
  }
  return found;
}

/** An item for each layer's result and each further output, under the file's names. Parameters stay as they are. */
export function layerItems(items: readonly Item[]): Item[] {
  const byName = new Map(items.map((item) => [item.name, item]));
  const members = new Map<string | null, Item[]>();
  for (const item of items) entry(members, item.layer, () => []).push(item);
  const labels = new Set(items.map(({ label }) => label));
  const parentOf = ({ parent, label }: Item) => {
    const around = byName.get(parent ?? "");
    if (!around) return parent;
    const shown = isInner(around) ? around.layer : around.label;
    return shown !== null && shown !== label && labels.has(shown) ? shown : null;
  };
  return items.flatMap((node) => {
    if (node.role !== "node") return node;
    if (isInner(node)) return [];
    const { label, layer, layerOp, aliases } = node;
    return {
      ...node,
      node,
      name: label,
      op: layerOp ?? node.op,
      aliases: aliases.filter((alias) => alias !== label),
      inputs: outerInputs(node, byName),
      inputRoles: [],
      parent: parentOf(node),
      ...(label === layer && summarise(members.get(layer) ?? [])),
    };
  });
}
