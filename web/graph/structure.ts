// Turns a run's items into parts: weights fold into their nodes, and functions, branches and scopes become groups.

import { entry } from "../logic/maps.js";
import type { Item } from "../panels.js";
import { adopt, descendants, type Graph, newPart, type Part } from "./parts.js";
import { groupByScope } from "./scopes.js";

/** Whether two runs draw the same boxes and wires, whatever their values. */
export function sameStructure(before: readonly Item[], after: readonly Item[]): boolean {
  const sameList = (a: readonly unknown[], b: readonly unknown[]) =>
    a.length === b.length && a.every((value, i) => value === b[i]);
  const same = (a: Item, b: Item) =>
    a.name === b.name &&
    a.op === b.op &&
    a.role === b.role &&
    a.parent === b.parent &&
    a.generated === b.generated &&
    sameList(a.inputs, b.inputs) &&
    sameList(a.aliases, b.aliases) &&
    // A weight's shape is written in its node, and so sets the node's width.
    (a.inputs.length > 0 || a.type === b.type);
  return before.length === after.length && before.every((item, i) => same(item, after[i]));
}

/** Whether too little is left of a model for this to be an edit of it. */
export function isAnotherModel(before: readonly Item[], after: readonly Item[]): boolean {
  const operators = new Map(before.map((item) => [item.name, item.op]));
  const kept = after.filter((item) => operators.get(item.name) === item.op).length;
  return kept < Math.max(before.length, after.length) / 2;
}

export function usersByName(items: readonly Item[]): Map<string, Item[]> {
  const users = new Map<string, Item[]>();
  for (const item of items) {
    for (const input of item.inputs) {
      const known = entry(users, input, () => []);
      if (known.at(-1) !== item) known.push(item);
    }
  }
  return users;
}

/** A model with more generated inputs than this has most likely come without its weights. */
const MOST_INPUTS = 4;
const WEIGHT_NAME = /weight|bias|kernel|^meta\[/i;

/** Without a file of weights, nothing says which parameters they are. A wrong guess only draws one in another place. */
function weightTest(items: readonly Item[], users: Map<string, Item[]>): (input: Item) => boolean {
  const inputs = items.filter((item) => item.role === "input");
  const lacksWeights = inputs.filter((item) => item.generated).length > MOST_INPUTS;
  const isLikeData = ({ name, shape }: Item) =>
    (shape?.length ?? 0) > 1 &&
    shape?.[0] === inputs[0].shape?.[0] &&
    users.get(name)?.some((user) => user.inputs[0] === name);
  return (input) =>
    input.generated && input !== inputs[0] && (WEIGHT_NAME.test(input.name) || (lacksWeights && !isLikeData(input)));
}

/** The items without a box of their own. A constant that nothing reads, as ONNX's shapes often are, is not drawn. */
function foldedNames(items: readonly Item[], users: Map<string, Item[]>): Set<string> {
  const isWeight = weightTest(items, users);
  const isOutput = ({ name, aliases }: Item) => name === "output" || aliases.includes("output");
  const isFolded = (item: Item) => {
    const node = item.node ?? item;
    if (!users.has(item.name)) return node.op === "constant" && item.parent === null && !isOutput(node);
    return node.op === "constant" || item.role === "weight" || (item.role === "input" && isWeight(item));
  };
  return new Set(items.filter(isFolded).map((item) => item.name));
}

/** A part for each item that is not folded, and one for each global function, after the last of its nodes. */
function makeParts(items: readonly Item[], folded: Set<string>): Map<string, Part> {
  const names = new Set(items.map((item) => item.name));
  const lastChild = new Map(items.map((item) => [item.parent, item]));
  const parts = new Map<string, Part>();
  for (const item of items) {
    const { name, op, parent } = item;
    if (!folded.has(name)) {
      parts.set(name, item.role === "node" ? newPart("node", name, op, name) : newPart("input", name, name, name));
    }
    if (parent !== null && !names.has(parent) && lastChild.get(parent) === item) {
      parts.set(parent, newPart("body", parent, parent));
    }
  }
  return parts;
}

/** A function that is called from one place is drawn there. This maps its name to that of the call. */
function soleCalls(parts: Map<string, Part>, users: Map<string, Item[]>): Map<string, string> {
  const calls = new Map<string, string>();
  const seen = new Set<string>();
  for (const [name, part] of [...parts].reverse()) {
    const [call, another] = users.get(name) ?? [];
    const isFunction = part.kind === "body" || (part.kind === "node" && part.title === "fn");
    const isCall = call?.inputs[0] === name && (call.op === "call" || call.op === name);
    if (isFunction && isCall && !another && seen.has(call.name)) calls.set(name, call.name);
    seen.add(name);
  }
  return calls;
}

/** A fused function has no name, and is known by what it does. */
function describeBody(body: Part): void {
  body.kind = "body";
  if (body.title !== "call") return;
  const operators = body.children.filter((child) => child.kind !== "variable").map((child) => child.title);
  body.title = [...new Set(operators)].slice(0, 8).join(" · ").replaceAll("nn.", "");
}

const MOST_CHILDREN = 10_000;
const STRETCH = 500;

/** Cuts an enormous group into stretches, which begin closed and so cost nothing to lay out. */
function divide(group: Part): void {
  const { id, children } = group;
  if (children.length <= MOST_CHILDREN) return;
  const stretches = Array.from({ length: Math.ceil(children.length / STRETCH) }, (_, i) => {
    const members = children.slice(i * STRETCH, (i + 1) * STRETCH);
    const [first, last] = [members[0], members[members.length - 1]].map((part) => part.name ?? part.title);
    return adopt(newPart("scope", `${id}///${i}`, `${first} … ${last}`), members);
  });
  adopt(group, stretches);
}

export function buildGraph(items: readonly Item[]): Graph {
  const users = usersByName(items);
  const folded = foldedNames(items, users);
  const parts = makeParts(items, folded);
  const calls = soleCalls(parts, users);
  const itemOf = new Map(items.map((item) => [item.name, item]));
  const root = newPart("body", "", "");
  const partOf = new Map<string, Part>();
  const variables = new Map<string, Part>();

  const place = (part: Part, group: Part) => {
    part.parent = group;
    group.children.push(part);
    return part;
  };
  const variable = (name: string, group: Part) => {
    const id = `${group.id} ${name}`;
    return entry(variables, id, () => place(newPart("variable", id, name), group));
  };

  for (const [name, part] of parts) {
    partOf.set(name, parts.get(calls.get(name) ?? name) ?? part);
    if (calls.has(name)) continue;
    const { parent = null, inputs = [] } = itemOf.get(name) ?? {};
    const group = (parent !== null && parts.get(calls.get(parent) ?? parent)) || root;
    for (const input of new Set(inputs)) {
      if (folded.has(input)) {
        part.weights.push(input);
        entry(partOf, input, () => part);
      } else if (!calls.has(input)) {
        part.operands.push(parts.get(input) ?? variable(input, group));
      }
    }
    place(part, group);
  }

  const bodies = descendants(root).filter((part) => part.children.length > 0);
  for (const body of bodies.reverse()) describeBody(body);
  for (const body of [...bodies, root]) adopt(body, groupByScope(body, itemOf));
  for (const group of [root, ...descendants(root)]) divide(group);
  return { root, parts: descendants(root), partOf };
}
