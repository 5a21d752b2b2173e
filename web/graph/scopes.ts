// Groups nodes by the scopes in their names, such as "encoder/layer.0/attention".

import { entry } from "../logic/maps.js";
import type { Item } from "../panels.js";
import { adopt, descendants, newPart, type Part } from "./parts.js";

/** Fewer nodes than this are clearer without a frame. */
const SMALLEST_SCOPE = 3;
const DEEPEST_SCOPE = 12;

interface Member {
  part: Part;
  path: string[];
  users: Member[];
}

/** The last step counts too: it gathers the nodes that one operator of the original model became. */
function pathOf(item: Item | undefined): string[] {
  const alias = item?.aliases.findLast((name) => name.includes("/")) ?? item?.aliases[0];
  const name = (item?.layerOp === undefined ? alias : item.layer) ?? "";
  return name.replace(/:\d+$/, "").split("/", DEEPEST_SCOPE).filter(Boolean);
}

function membersOf(body: Part, itemOf: Map<string, Item>): Member[] {
  const members = new Map<Part, Member>();
  for (const part of body.children) {
    const item = part.kind === "input" || part.name === undefined ? undefined : itemOf.get(part.name);
    const path = (item?.op === "field" && members.get(part.operands[0])?.path) || pathOf(item);
    const member = { part, path, users: [] };
    for (const reader of [part, ...descendants(part)]) {
      for (const operand of reader.operands) members.get(operand)?.users.push(member);
    }
    members.set(part, member);
  }
  // A tuple has no name of its own, and goes with what it is made for.
  for (const member of [...members.values()].reverse()) {
    if (member.part.title === "tuple" && member.path.length === 0) member.path = member.users.at(0)?.path ?? [];
  }
  return [...members.values()];
}

/**
 * Cuts the members into runs, each of one scope and each needing only earlier runs. A scope that the flow leaves and
 * comes back to gives several runs, since one frame around it would make a cycle.
 */
function runsOf(members: Member[], depth: number): Member[][] {
  const scopes = new Map<string | Member, { needs: number; ready: Member[] }>();
  const newState = (member: Member) => ({
    needs: 0,
    scope: entry(scopes, member.path[depth] ?? member, () => ({ needs: 0, ready: [] })),
  });
  const pending = new Map(members.map((member) => [member, newState(member)]));
  const count = (member: Member, change: number) => {
    const scope = pending.get(member)?.scope;
    for (const user of member.users) {
      const state = pending.get(user);
      if (!state) continue;
      state.needs += change;
      if (state.needs === 0) state.scope.ready.push(user);
      if (state.scope === scope) continue;
      state.scope.needs += change;
      if (state.scope.needs === 0) free.push(state.scope);
    }
  };
  const free: { ready: Member[] }[] = [];
  for (const member of members) count(member, 1);
  for (const [member, { needs, scope }] of pending) if (needs === 0) scope.ready.push(member);
  for (const scope of scopes.values()) if (scope.needs === 0) free.push(scope);

  const runs: Member[][] = [];
  const drain = (scope: { ready: Member[] }) => {
    for (const member of scope.ready) {
      count(member, -1);
      pending.delete(member);
    }
    if (scope.ready.length > 0) runs.push(scope.ready.splice(0));
  };
  let next = 0;
  for (const member of members) {
    while (next < free.length) drain(free[next++]);
    const stuck = pending.get(member);
    if (stuck) drain(stuck.scope);
  }
  return runs;
}

/** The children of a function or branch, with those that share a scope put in groups. */
export function groupByScope(body: Part, itemOf: Map<string, Item>): Part[] {
  const timesSeen = new Map<string, number>();

  function frame(run: Member[], depth: number): Part {
    const { path } = run[0];
    let end = depth + 1;
    while (end < path.length && run.every((member) => member.path[end] === path[end])) end++;
    const id = `${body.id}/${path.slice(0, end).join("/")}`;
    const seen = timesSeen.get(id) ?? 0;
    timesSeen.set(id, seen + 1);
    const scope = newPart("scope", seen > 0 ? `${id}//${seen}` : id, path.slice(depth, end).join("/"));
    return adopt(scope, group(run, end));
  }

  function group(members: Member[], depth: number): Part[] {
    const bare = (run: Member[]) => run.map((member) => member.part);
    if (members.every((member) => member.path.length <= depth)) return bare(members);
    return runsOf(members, depth).flatMap((run) => (run.length < SMALLEST_SCOPE ? bare(run) : frame(run, depth)));
  }

  const children = group(membersOf(body, itemOf), 0);
  // A scope around the whole model says nothing.
  const [whole, ...others] = children.filter((child) => child.kind !== "input" && child.kind !== "variable");
  if (whole?.kind !== "scope" || others.length > 0) return children;
  return children.flatMap((child) => (child === whole ? whole.children : child));
}
