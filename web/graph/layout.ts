// Lays the graph out. Each open group is laid out by itself, and is then one large box in the group around it. A wire
// that crosses its frame does so at a port, which is a vertex on the inside and an offset on the outside.

import { entry } from "../logic/maps.js";
import { placeCells } from "./columns.js";
import { faceSize, type ItemsByName } from "./labels.js";
import { type Cell, type Link, makeLayers, type Vertex } from "./layers.js";
import type { Graph, Part } from "./parts.js";

export interface Rectangle {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Box extends Rectangle {
  part: Part;
  open: boolean;
  /** The height without what an open group holds. */
  faceHeight: number;
  /** The items whose values leave it, and are named beneath it. */
  results: string[];
}

/** A piece of an edge: down from (x1, y1) to `bend`, across in a curve to (x2, y2), and down to `end`. */
export interface Wire {
  x1: number;
  y1: number;
  bend: number;
  x2: number;
  y2: number;
  end: number;
  source: Part;
  /** The box that it leads to, or else the group that it runs in. */
  towards: Part;
  arrow: boolean;
}

export interface Layout {
  width: number;
  height: number;
  /** Each group comes before what it holds. */
  boxes: Box[];
  wires: Wire[];
  /** For a part in a closed group, that group's box. */
  boxOf(part: Part): Box;
}

const LAYER_GAP = 36;
const PORT_GAP = 20;
const FRAME_PADDING = 16;
/** Room for the shape that is written to the right of the last wire. */
const LABEL_ROOM = 24;

/** An edge's way through one group. An end that is missing is a port. */
interface Passage {
  source: Part;
  from?: Part;
  to?: Part;
  arrives: boolean;
}

/** A part that is drawn, with its place in the group around it. */
interface Shown {
  box: Box;
  parent: Shown | undefined;
  depth: number;
  index: number;
  children: Shown[];
  passages: Passage[];
  /** Sources whose wires already come in, or go out, with the ports' offsets from the middle. */
  entries?: Map<Part, number>;
  exits?: Map<Part, number>;
  wires: Wire[];
}

/** Maps every part to what is drawn for it. Groups come before what they hold. */
function showParts({ root, parts }: Graph, open: ReadonlySet<Part>, items: ItemsByName): Map<Part, Shown> {
  const show = (part: Part, parent?: Shown): Shown => {
    const { width, height } = parent ? faceSize(part, items) : { width: 0, height: 0 };
    const isOpen = !parent || open.has(part);
    const results = part.name === undefined ? [] : [part.name];
    const box = { x: 0, y: 0, width, height, part, open: isOpen, faceHeight: height, results };
    const [depth, index] = parent ? [parent.depth + 1, parent.children.length] : [0, 0];
    const shown = { box, parent, depth, index, children: [], passages: [], wires: [] };
    parent?.children.push(shown);
    return shown;
  };
  const shownOf = new Map([[root, show(root)]]);
  for (const part of parts) {
    const parent = shownOf.get(part.parent ?? root) as Shown;
    shownOf.set(part, parent.box.open ? show(part, parent) : parent);
  }
  return shownOf;
}

/** Adds an edge's passages: out of the groups around `from`, across the one they share, and into those around `to`. */
function route(from: Shown, to: Shown): void {
  const [outOf, into] = [[from], [to]];
  let [upper, lower] = [from, to];
  while (upper.parent && lower.parent && upper.parent !== lower.parent) {
    if (upper.depth >= lower.depth) {
      upper = upper.parent;
      outOf.push(upper);
    } else {
      lower = lower.parent;
      into.push(lower);
    }
  }
  // A recursive call would point back up.
  if (upper.index >= lower.index) return;

  const source = from.box.part;
  outOf.slice(1).forEach((group, i) => {
    group.exits ??= new Map();
    if (!group.exits.has(source)) group.passages.push({ source, from: outOf[i].box.part, arrives: false });
    group.exits.set(source, 0);
  });
  for (const inner of into) {
    if (inner !== to) {
      inner.entries ??= new Map();
      if (inner.entries.has(source)) return;
      inner.entries.set(source, 0);
    }
    const start = inner === lower ? upper.box.part : undefined;
    inner.parent?.passages.push({ source, from: start, to: inner.box.part, arrives: inner === to });
  }
}

function routeEdges(parts: Part[], shownOf: (part: Part) => Shown): void {
  const sources = new Map<Shown, Set<Shown>>();
  const results = new Map<Box, Set<string>>();
  for (const part of parts) {
    for (const operand of part.operands) {
      const [from, to] = [shownOf(operand), shownOf(part)];
      if (from === to) continue;
      entry(sources, to, () => new Set()).add(from);
      if (from.box.part !== operand && operand.name) entry(results, from.box, () => new Set()).add(operand.name);
    }
  }
  for (const [box, names] of results) box.results = [...names];
  for (const [to, froms] of sources) for (const from of froms) route(from, to);
}

/** The group's entries, children and exits as vertices, in that order, and a link for each of its passages. */
function flatGraph(group: Shown, shownOf: (part: Part) => Shown) {
  const vertices: Vertex[] = [];
  const addPorts = (ports: Map<Part, number> | undefined, pin: Vertex["pin"]) =>
    new Map([...(ports?.keys() ?? [])].map((source) => [source, vertices.push({ width: 0, height: 0, pin }) - 1]));
  const entries = addPorts(group.entries, "top");
  for (const { box } of group.children) {
    const isInput = box.part.kind === "input" || box.part.kind === "variable";
    vertices.push({ width: box.width, height: box.height, isInput });
  }
  const exits = addPorts(group.exits, "bottom");
  const links = group.passages.map(({ source, from, to, arrives }): Link => {
    const [upper, lower] = [from && shownOf(from), to && shownOf(to)];
    return {
      from: upper ? entries.size + upper.index : (entries.get(source) as number),
      to: lower ? entries.size + lower.index : (exits.get(source) as number),
      fromOffset: upper?.exits?.get(source) ?? 0,
      toOffset: arrives ? 0 : (lower?.entries?.get(source) ?? 0),
      value: source,
    };
  });
  return { vertices, links, entries, exits };
}

/** Where each layer begins and ends, from `start` down. */
function stack(layers: Cell[][], start: number): { top: number; bottom: number }[] {
  let bottom = start;
  return layers.map((layer, i) => {
    const isNearPorts = layer[0]?.pin || layers[i - 1]?.[0]?.pin;
    const top = bottom + (i === 0 ? 0 : isNearPorts ? PORT_GAP : LAYER_GAP);
    bottom = top + layer.reduce((most, cell) => Math.max(most, cell.height), 0);
    return { top, bottom };
  });
}

/** Sizes an open group, and places its children and wires from its own corner. */
function arrange(group: Shown, shownOf: (part: Part) => Shown): void {
  const { vertices, links, entries, exits } = flatGraph(group, shownOf);
  const { cells, layers, hops } = makeLayers(vertices, links);
  const inside = placeCells(layers);
  const { box } = group;
  const bands = stack(layers, box.faceHeight + (entries.size > 0 ? 0 : FRAME_PADDING));
  box.width = Math.max(box.width, inside + 2 * FRAME_PADDING + (group.parent ? 0 : 2 * LABEL_ROOM));
  box.height = (bands.at(-1)?.bottom ?? 0) + (exits.size > 0 ? 0 : PORT_GAP + 4);
  const margin = (box.width - inside) / 2;

  for (const [source, i] of entries) group.entries?.set(source, cells[i].x - inside / 2);
  for (const [source, i] of exits) group.exits?.set(source, cells[i].x - inside / 2);
  for (const child of group.children) {
    const cell = cells[entries.size + child.index];
    child.box.x = margin + cell.x - cell.width / 2;
    child.box.y = bands[cell.layer].top;
  }
  group.wires = hops.map(({ upper, lower, upperOffset, lowerOffset, link }) => {
    const { source, to, arrives } = group.passages[link];
    const arrow = arrives && !lower.isTrunk;
    const [x1, x2] = [margin + upper.x + upperOffset, margin + lower.x + lowerOffset];
    // Arrows that meet at a box keep apart, each on the side that it comes from.
    const aside = arrow ? Math.sign(x1 - x2) * Math.min(Math.abs(x1 - x2) / 4, lower.width / 2 - 12) : 0;
    const [above, below] = [bands[upper.layer], bands[lower.layer]];
    const y1 = upper.pin ? 0 : upper.isTrunk ? above.bottom : above.top + upper.height;
    const end = lower.isTrunk ? below.bottom : below.top;
    const towards = (!lower.isTrunk && to) || box.part;
    return { x1, y1, bend: above.bottom, x2: x2 + aside, y2: below.top, end, source, towards, arrow };
  });
}

export function layOut(graph: Graph, open: ReadonlySet<Part>, items: ItemsByName): Layout {
  const shown = showParts(graph, open, items);
  const shownOf = (part: Part) => shown.get(part) as Shown;
  routeEdges(graph.parts, shownOf);
  const groups = [graph.root, ...graph.parts.filter((part) => open.has(part))]
    .filter((part) => shownOf(part).box.part === part)
    .map(shownOf);
  for (const group of groups.toReversed()) arrange(group, shownOf);

  const boxes: Box[] = [];
  for (const { box, children, wires } of groups) {
    for (const child of children) {
      child.box.x += box.x;
      child.box.y += box.y;
      boxes.push(child.box);
    }
    for (const wire of wires) {
      for (const key of ["x1", "x2"] as const) wire[key] += box.x;
      for (const key of ["y1", "bend", "y2", "end"] as const) wire[key] += box.y;
    }
  }
  const { width, height } = groups[0].box;
  return { width, height, boxes, wires: groups.flatMap((group) => group.wires), boxOf: (part) => shownOf(part).box };
}
