// The data flow around a node, from which its layout and its meaning are worked out.

import type { Value } from "relayscope";
import { fitsType } from "../../../common/basics.js";
import { nodeNameOf } from "../../logic/layers.js";
import { entry } from "../../logic/maps.js";
import type { Item } from "../../panels.js";

export class Flow {
  private readonly byName = new Map<string, Item>();
  private readonly users = new Map<string, Item[]>();
  private readonly results = new Map<string | null, Item>();

  constructor(items: readonly Item[]) {
    for (const item of items) {
      this.byName.set(item.name, item).set(nodeNameOf(item), item);
      this.results.set(item.parent, item);
      for (const input of new Set(item.inputs)) entry(this.users, input, () => []).push(item);
    }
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

  /** The last node of the function that a call calls. */
  resultOf(call: Item): Item | undefined {
    return call.op === "call" ? this.results.get(call.inputs[0]) : undefined;
  }

  /** The item and all that can be reached from it across edges that `passes` allows, nearest first. */
  *around(start: Item, passes: (from: Item, to: Item) => boolean): Generator<Item> {
    const reached = new Set([start]);
    for (const item of reached) {
      yield item;
      for (const input of this.inputsOf(item)) if (passes(input, item)) reached.add(input);
      for (const user of this.usersOf(item)) if (passes(item, user)) reached.add(user);
    }
  }

  /** The name of each operand. Literals have none and are not among `inputs`, so the two are matched by type. */
  operandNames(item: Item, operands: Value[]): (string | undefined)[] {
    let next = 0;
    return operands.map((operand, i) => {
      const name = item.inputs[next];
      const mustBeNamed = item.inputs.length - next >= operands.length - i;
      if (name === undefined || !(mustBeNamed || mayHold(this.item(name), operand))) return undefined;
      next++;
      return name;
    });
  }
}

function mayHold(item: Item | undefined, value: Value): boolean {
  if (!item?.shape) return true;
  return !Array.isArray(value) && fitsType(value, item);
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
