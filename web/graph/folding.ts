// Which groups are open. The view holds a rule for all of them, and the exceptions to it.
import type { SceneView } from "relayscope";
import { type Graph, isGroup, type Part } from "./parts.js";

/** Unless told otherwise, groups are opened a level at a time while there are no more boxes than this. */
const COMFORTABLE_BOXES = 120;
/** A level with fewer boxes than this shows too little to stop at. */
const FEWEST_BOXES = 8;

/** A link may hold anything here. */
function idsIn(view: SceneView, key: string): Set<unknown> {
  try {
    return new Set(JSON.parse(String(view[key] ?? "[]")));
  } catch {
    return new Set();
  }
}

function openByRule({ root, parts }: Graph, rule: unknown): Part[] {
  if (rule === "open") return parts.filter(isGroup);
  if (rule === "closed") return [];
  const open: Part[][] = [];
  let boxes = root.children.length;
  for (let level = root.children.filter(isGroup); level.length > 0; ) {
    const inside = level.flatMap((group) => group.children);
    if (boxes >= FEWEST_BOXES && boxes + inside.length > COMFORTABLE_BOXES) break;
    boxes += inside.length - level.length;
    open.push(level);
    level = inside.filter(isGroup);
  }
  return open.flat();
}

export function openGroups(graph: Graph, view: SceneView): Set<Part> {
  const [opened, closed] = [idsIn(view, "graph.open"), idsIn(view, "graph.closed")];
  const open = [...openByRule(graph, view["graph.groups"]), ...graph.parts.filter((part) => opened.has(part.id))];
  return new Set(open.filter((part) => isGroup(part) && !closed.has(part.id)));
}

export function closedByUser(view: SceneView, groups: Part[]): boolean {
  const closed = idsIn(view, "graph.closed");
  return groups.some((group) => closed.has(group.id));
}

/** The change to the view that opens or closes some groups. */
export function setGroups(view: SceneView, groups: Part[], open: boolean): SceneView {
  const [opened, closed] = [idsIn(view, "graph.open"), idsIn(view, "graph.closed")];
  for (const { id } of groups) {
    (open ? opened : closed).add(id);
    (open ? closed : opened).delete(id);
  }
  return { "graph.open": JSON.stringify([...opened]), "graph.closed": JSON.stringify([...closed]) };
}

export function setAllGroups(open: boolean): SceneView {
  return { "graph.groups": open ? "open" : "closed", "graph.open": "[]", "graph.closed": "[]" };
}
