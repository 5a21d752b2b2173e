// Finding a node: by searching for it, or by stepping to it along the data flow.

import { entry } from "../logic/maps.js";
import type { Item } from "../panels.js";
import type { Graph } from "./parts.js";
import { usersByName } from "./structure.js";

/** The items whose name, alias, layer or operator holds the query, in any case. Exact names come first. */
export function search(items: readonly Item[], query: string): string[] {
  const wanted = query.trim().toLowerCase();
  if (!wanted) return [];
  const exact: string[] = [];
  const partial: string[] = [];
  for (const { name, aliases, op, layer, layerOp, node } of items) {
    const names = [name, node?.name ?? name, ...aliases].map((text) => text.toLowerCase());
    if (names.includes(wanted) || names.includes(`%${wanted}`)) exact.push(name);
    else if (
      [name, ...aliases, op, ...(layerOp ? [layer, layerOp] : [])].some((text) => text?.toLowerCase().includes(wanted))
    )
      partial.push(name);
  }
  return [...exact, ...partial];
}

export type Direction = "up" | "down" | "left" | "right";

/** Remembers its last step, so that the opposite key goes back, and the side keys try that step's other choices. */
export class Stepper {
  readonly #operands = new Map<string, string[]>();
  readonly #users = new Map<string, string[]>();
  #last: { from: string; to: string; direction: "up" | "down" } | undefined;

  constructor(
    items: readonly Item[],
    readonly graph: Graph,
  ) {
    const { partOf } = graph;
    const users = usersByName(items);
    const itemOf = new Map(items.map((item) => [item.name, item]));
    // A weight, or a function at its only call, is drawn as a part of something else.
    const isMainFlow = (name: string) => partOf.get(name)?.name === name;
    const join = (operand: string, user: string) => {
      entry(this.#operands, user, () => []).push(operand);
      entry(this.#users, operand, () => []).push(user);
    };
    const hostOf = ({ parent }: Item) => (parent === null ? undefined : partOf.get(parent)?.name);
    const operandsOf = (item: Item | undefined) => [...new Set(item?.inputs)].filter((name) => itemOf.has(name));
    for (const item of items) {
      const operands = operandsOf(item);
      for (const name of operands.filter(isMainFlow)) join(name, item.name);
      for (const name of operands) if (!isMainFlow(name)) join(name, item.name);
    }
    // A body begins with what its call is given, and ends in the call.
    for (const item of items) {
      const host = hostOf(item);
      if (host === undefined) continue;
      if (!users.has(item.name)) join(item.name, host);
      if (this.#operands.has(item.name)) continue;
      for (const name of operandsOf(itemOf.get(host)).filter(isMainFlow)) join(name, item.name);
    }
  }

  /** The node to go to, if there is one that way. */
  step(from: string, direction: Direction): string | undefined {
    const last = this.#last?.to === from ? this.#last : undefined;
    if (direction === "left" || direction === "right") {
      const siblings = this.#siblings(from, last && this.#choices(last.from, last.direction));
      const to = siblings.at((siblings.indexOf(from) + (direction === "left" ? -1 : 1)) % siblings.length);
      if (last && to !== undefined) last.to = to;
      return to;
    }
    const choices = this.#choices(from, direction);
    const to = last && choices.includes(last.from) ? last.from : choices.at(0);
    if (to !== undefined) this.#last = { from, to, direction };
    return to;
  }

  #choices(name: string, direction: "up" | "down"): string[] {
    return (direction === "up" ? this.#operands : this.#users).get(name) ?? [];
  }

  /** The first of these that offers a choice: the last step's, an operand's users, a user's operands. */
  #siblings(name: string, lastChoices: string[] = []): string[] {
    const candidates = [
      lastChoices,
      ...this.#choices(name, "up").map((operand) => this.#choices(operand, "down")),
      ...this.#choices(name, "down").map((user) => this.#choices(user, "up")),
    ];
    return candidates.find((names) => names.length > 1 && names.includes(name)) ?? [];
  }
}
