// What the graph is made of: a tree of parts, with the data flow running between them.

export interface Part {
  /** Stays the same from run to run, so that a view can name a group. */
  id: string;
  /** A variable is a name with no value of its own, such as a function's parameter. A body is a function or branch. */
  kind: "node" | "input" | "variable" | "body" | "scope";
  title: string;
  /** The item that it stands for. */
  name?: string;
  /** The names of the weights and constants that are folded into it. */
  weights: string[];
  operands: Part[];
  parent?: Part;
  /** Operands come before their users, but for recursion. */
  children: Part[];
}

export interface Graph {
  root: Part;
  /** Each group comes before what it holds. Without the root. */
  parts: Part[];
  /** Where each item is drawn. A weight with several users is found at the first. */
  partOf: Map<string, Part>;
}

export function newPart(kind: Part["kind"], id: string, title: string, name?: string): Part {
  return { id, kind, title, name, weights: [], operands: [], parent: undefined, children: [] };
}

export function adopt(group: Part, children: Part[]): Part {
  group.children = children;
  for (const child of children) child.parent = group;
  return group;
}

export const isGroup = (part: Part): boolean => part.children.length > 0;

/** From the innermost out, without the root. */
export function groupsAround(part: Part): Part[] {
  const groups = [];
  for (let group = part.parent; group?.parent; group = group.parent) groups.push(group);
  return groups;
}

/** Each group comes before what it holds. */
export function descendants(group: Part): Part[] {
  const found = [...group.children];
  for (const part of found) for (const child of part.children) found.push(child);
  return found;
}
