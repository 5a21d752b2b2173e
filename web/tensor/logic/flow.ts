// The data flow around a node, from which its meaning is worked out.

import { usersByName } from "../../graph/structure.js";
import { nodeNameOf } from "../../logic/layers.js";
import type { Item } from "../../panels.js";

export class Flow {
  private readonly byName = new Map<string, Item>();
  private readonly users: Map<string, Item[]>;

  constructor(items: readonly Item[]) {
    for (const item of items) this.byName.set(item.name, item).set(nodeNameOf(item), item);
    this.users = usersByName(items);
  }

  item(name: string): Item | undefined {
    return this.byName.get(name);
  }

  inputsOf(item: Item): Item[] {
    return item.inputs.flatMap((name) => this.byName.get(name) ?? []);
  }

  usersOf(item: Item): Item[] {
    return this.users.get(item.name) ?? [];
  }
}

const SCORING: Item["family"][] = ["product", "convolution", "pooling"];
const FINISHING: Item["family"][] = ["arithmetic", "quantization", "movement", "identity"];

/** Whether it comes from a product, a convolution or a pool with no more than a bias, a scale or a reshape between. */
function isScored(flow: Flow, item: Item): boolean {
  let source: Item | undefined = item;
  while (source && FINISHING.includes(source.family)) source = flow.inputsOf(source).at(0);
  return source !== undefined && SCORING.includes(source.family);
}

/** Whether a node looks like a network's verdict: a row of scores at a softmax or at the end. */
export function holdsClassScores(flow: Flow, item: Item, shape: readonly number[]): boolean {
  const isOneRow = shape.filter((extent) => extent > 1).length === 1;
  if (item.role !== "node" || !(isOneRow || shape.length === 2)) return false;
  const users = flow.usersOf(item);
  if ([item, ...users].some(({ family }) => family === "softmax")) return true;
  return isOneRow && users.length === 0 && isScored(flow, item);
}
