// Puts an acyclic graph in layers, and orders each so that few links cross. Nothing here recurses, and the time is
// close to linear in the size of the graph.
import { entry } from "../logic/maps.js";

export interface Vertex {
  width: number;
  height: number;
  /** Keeps it on the upper or the lower edge of the drawing. */
  pin?: "top" | "bottom";
  /** Whether data, as against weights, enters here. */
  isInput?: boolean;
}

export interface Link {
  /** Indices of vertices. `from` is the lesser. */
  from: number;
  to: number;
  /** How far its ends are from the middles of the vertices. */
  fromOffset: number;
  toOffset: number;
  /** Links that carry the same value leave one vertex, and share a trunk. */
  value: unknown;
}

/** A vertex, or the place where a trunk passes through a layer. */
export interface Cell extends Vertex {
  isTrunk: boolean;
  /** Whether it depends on weights alone. */
  isConstant: boolean;
  layer: number;
  position: number;
  /** Of its middle. */
  x: number;
  above: Hop[];
  below: Hop[];
}

/** A link's way from one cell to the next. */
export interface Hop {
  upper: Cell;
  lower: Cell;
  upperOffset: number;
  lowerOffset: number;
  /** The index of the link; for a trunk, of one of its links. */
  link: number;
}

/** Trunks could take the square of the graph's size. Beyond this many cells, the longest links are drawn straight. */
const trunkBudget = (vertices: number) => Math.min(20_000 + 20 * vertices, 150_000);
const SWEEPS = ["above", "below", "above", "below", "above"] as const;

/** As early as can be, except that what only feeds a later vertex, as a reshaped weight does, is moved down to it. */
function assignLayers(cells: Cell[], links: Link[]): void {
  const operands = cells.map((): number[] => []);
  const users = cells.map((): Cell[] => []);
  for (const { from, to } of links) {
    operands[to].push(from);
    users[from].push(cells[to]);
  }
  const first = cells.some((cell) => cell.pin === "top") ? 1 : 0;
  const onlyFeeds: boolean[] = [];
  let last = 0;
  cells.forEach((cell, i) => {
    cell.layer = cell.pin === "top" ? 0 : operands[i].reduce((most, j) => Math.max(most, cells[j].layer + 1), first);
    cell.isConstant = !cell.pin && !cell.isInput && operands[i].every((j) => cells[j].isConstant);
    onlyFeeds[i] =
      !cell.pin && operands[i].every((j) => cells[j].isConstant || (onlyFeeds[j] && users[j].length === 1));
    if (cell.pin !== "bottom") last = Math.max(last, cell.layer);
  });
  for (let i = cells.length - 1; i >= 0; i--) {
    if (cells[i].pin === "bottom") cells[i].layer = last + 1;
    if (!onlyFeeds[i] || users[i].length === 0) continue;
    cells[i].layer = users[i].reduce((least, user) => Math.min(least, user.layer), Infinity) - 1;
  }
}

function newCell({ width, height, pin, isInput }: Vertex, isTrunk: boolean, layer: number): Cell {
  return { width, height, pin, isInput, isTrunk, isConstant: false, layer, position: 0, x: 0, above: [], below: [] };
}

/** Joins the cells by hops, and adds the trunks' cells to `layers`. */
function connect(cells: Cell[], links: Link[], layers: Cell[][]): Hop[] {
  const trunks = new Map<unknown, { length: number; cells: Cell[] }>();
  const trunkOf = (link: Link) => entry(trunks, link.value, () => ({ length: 0, cells: [] }));
  const lengthOf = ({ from, to }: Link) => cells[to].layer - cells[from].layer - 1;
  for (const link of links.filter(lengthOf)) trunkOf(link).length = Math.max(trunkOf(link).length, lengthOf(link));
  let budget = trunkBudget(cells.length);
  for (const trunk of [...trunks.values()].sort((a, b) => a.length - b.length)) {
    budget -= trunk.length;
    if (budget < 0) trunk.length = 0;
  }

  const hops: Hop[] = [];
  const join = (upper: Cell, lower: Cell, link: number) => {
    const upperOffset = upper.isTrunk ? 0 : links[link].fromOffset;
    const hop = { upper, lower, upperOffset, lowerOffset: lower.isTrunk ? 0 : links[link].toOffset, link };
    hops.push(hop);
    if (lower.layer > upper.layer + 1) return;
    upper.below.push(hop);
    lower.above.push(hop);
  };
  links.forEach((link, i) => {
    const [from, length, trunk] = [cells[link.from], lengthOf(link), trunks.get(link.value)];
    while (trunk && trunk.cells.length < trunk.length) {
      const upper = trunk.cells.at(-1) ?? from;
      const cell = newCell({ width: 0, height: 0 }, true, upper.layer + 1);
      layers[cell.layer].push(cell);
      trunk.cells.push(cell);
      join(upper, cell, i);
    }
    join(trunk?.cells[length - 1] ?? from, cells[link.to], i);
  });
  return hops;
}

function number(layer: Cell[]): void {
  for (let i = 0; i < layer.length; i++) layer[i].position = i;
}

/** Sorts a layer by where its cells' neighbours on one side are. Cells with none keep their places. */
function sortLayer(layer: Cell[], side: "above" | "below"): void {
  const along = (cell: Cell, offset: number) => cell.position + offset / (cell.width + 1);
  const farEnd = (hop: Hop) =>
    side === "above" ? along(hop.upper, hop.upperOffset) : along(hop.lower, hop.lowerOffset);
  const movable = layer.filter((cell) => cell[side].length > 0);
  const sorted = movable
    .map((cell) => ({ cell, centre: cell[side].reduce((sum, hop) => sum + farEnd(hop), 0) / cell[side].length }))
    .sort((a, b) => a.centre - b.centre);
  for (let i = 0; i < movable.length; i++) layer[movable[i].position] = sorted[i].cell;
  number(layer);
}

/** `cells` has one for each vertex. */
export function makeLayers(vertices: Vertex[], links: Link[]): { cells: Cell[]; layers: Cell[][]; hops: Hop[] } {
  const cells = vertices.map((vertex) => newCell(vertex, false, 0));
  assignLayers(cells, links);
  const count = cells.reduce((most, cell) => Math.max(most, cell.layer + 1), 0);
  const layers = Array.from({ length: count }, (): Cell[] => []);
  for (const cell of cells) layers[cell.layer].push(cell);
  const hops = connect(cells, links, layers);
  layers.forEach(number);
  const crowded = layers.filter((layer) => layer.length > 1);
  for (const side of SWEEPS) {
    for (const layer of side === "above" ? crowded : crowded.toReversed()) sortLayer(layer, side);
  }
  return { cells, layers, hops };
}
