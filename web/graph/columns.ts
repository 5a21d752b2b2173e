// Gives ordered layers their x. Chains of cells are lined up in columns, so that a network's main path and its skip
// connections run straight; then each column moves as near to its neighbours as there is room for.
import type { Cell, Hop } from "./layers.js";

const BOX_GAP = 28;
const TRUNK_GAP = 18;
const RELAXATIONS = 4;
/** Columns that overlap in turn make a staircase. A drawing that is too wide is tried again with shorter ones. */
const COLUMN_LENGTHS = [Infinity, 6, 2];
const TOLERABLE_WIDENING = 2;

interface Column {
  x: number;
  /** How many boxes it holds that depend on data. */
  importance: number;
  /** The least distances to the columns beside it. */
  left: Tie[];
  right: Tie[];
  /** The distances at which its links to other columns would be straight. */
  pulls: Tie[];
}

/** Stands for the place `column.x + distance`. */
interface Tie {
  column: Column;
  distance: number;
}

/** A straight trunk matters most, then a straight line between boxes; of equals, the middle one. */
function worth(hop: Hop): number {
  const { upper, lower } = hop;
  const offCentre = (hops: Hop[]) =>
    hops.length > 16 ? 0 : Math.abs(hops.filter((other) => isLeftOf(other, hop)).length - (hops.length - 1) / 2);
  const kind = upper.isTrunk && lower.isTrunk ? 6 : upper.isTrunk || lower.isTrunk ? 2 : 4;
  const joinsMainPath = upper.isConstant && !lower.isConstant;
  return (joinsMainPath ? 1 : kind) - 0.05 * (offCentre(upper.below) + offCentre(lower.above));
}

const isLeftOf = (a: Hop, b: Hop) => a.upper.position < b.upper.position || a.lower.position < b.lower.position;

/** The hops into a layer that are most worth making straight, none crossing or sharing a cell. */
function straightHops(layer: Cell[], cellsAbove: number): Hop[] {
  type Choice = { hop: Hop; total: number; before: Choice | undefined };
  // A Fenwick tree of the best choice that ends left of each position above.
  const tree: (Choice | undefined)[] = new Array(cellsAbove + 1);
  const better = (a?: Choice, b?: Choice) => ((b?.total ?? 0) > (a?.total ?? 0) ? b : a);
  const bestLeftOf = (position: number) => {
    let best: Choice | undefined;
    for (let i = position; i > 0; i -= i & -i) best = better(best, tree[i]);
    return best;
  };
  for (const cell of layer) {
    const choices = cell.above.map((hop) => {
      const before = bestLeftOf(hop.upper.position);
      return { hop, before, total: (before?.total ?? 0) + worth(hop) };
    });
    for (const choice of choices) {
      for (let i = choice.hop.upper.position + 1; i <= cellsAbove; i += i & -i) tree[i] = better(tree[i], choice);
    }
  }
  const hops = [];
  for (let choice = bestLeftOf(cellsAbove); choice; choice = choice.before) hops.push(choice.hop);
  return hops;
}

/** Each cell's place in a column, by layer and position. Every `length` layers, all columns but the main one end. */
function lineUp(layers: Cell[][], straight: Hop[][], length: number): { columns: Column[]; places: Tie[][] } {
  const columns: Column[] = [];
  const places: Tie[][] = [];
  layers.forEach((layer, i) => {
    const row: Tie[] = new Array(layer.length);
    const importance = (hop: Hop) => places[i - 1][hop.upper.position].column.importance;
    const hops =
      i % length > 0 ? straight[i] : straight[i].toSorted((a, b) => importance(b) - importance(a)).slice(0, 1);
    for (const { upper, lower, upperOffset, lowerOffset } of hops) {
      const { column, distance } = places[i - 1][upper.position];
      row[lower.position] = { column, distance: distance + upperOffset - lowerOffset };
    }
    for (const { position } of layer) {
      if (row[position]) continue;
      row[position] = { column: { x: 0, importance: 0, left: [], right: [], pulls: [] }, distance: 0 };
      columns.push(row[position].column);
    }
    for (const cell of layer) if (!cell.isTrunk && !cell.isConstant) row[cell.position].column.importance++;
    places.push(row);
  });
  return { columns, places };
}

function tieColumns(layer: Cell[], placeOf: (cell: Cell) => Tie): void {
  const tie = (a: Cell, b: Cell, apart: number, atA: "right" | "pulls", atB: "left" | "pulls") => {
    const [first, second] = [placeOf(a), placeOf(b)];
    if (first.column === second.column) return;
    const distance = first.distance + apart - second.distance;
    second.column[atB].push({ column: first.column, distance });
    first.column[atA].push({ column: second.column, distance: -distance });
  };
  layer.forEach((cell, i) => {
    for (const hop of cell.above) tie(hop.upper, cell, hop.upperOffset - hop.lowerOffset, "pulls", "pulls");
    if (i === 0) return;
    const left = layer[i - 1];
    const gap = left.width > 0 && cell.width > 0 ? BOX_GAP : TRUNK_GAP;
    tie(left, cell, (left.width + cell.width) / 2 + gap, "right", "left");
  });
}

function leftToRight(columns: Column[]): Column[] {
  const waiting = new Map(columns.map((column) => [column, column.left.length]));
  const sorted = columns.filter((column) => column.left.length === 0);
  for (const { right } of sorted) {
    for (const { column } of right) {
      const count = (waiting.get(column) ?? 0) - 1;
      waiting.set(column, count);
      if (count === 0) sorted.push(column);
    }
  }
  return sorted;
}

const at = ({ column, distance }: Tie) => column.x + distance;
const leftLimit = (column: Column, least: number) => column.left.reduce((x, tie) => Math.max(x, at(tie)), least);

function relax(column: Column): void {
  if (column.pulls.length === 0) return;
  const wanted = column.pulls.reduce((sum, tie) => sum + at(tie), 0) / column.pulls.length;
  column.x = column.right.reduce((x, tie) => Math.min(x, at(tie)), leftLimit(column, wanted));
}

function placeColumns(layers: Cell[][], straight: Hop[][], length: number): number {
  const { columns, places } = lineUp(layers, straight, length);
  const placeOf = (cell: Cell) => places[cell.layer][cell.position];
  for (const layer of layers) tieColumns(layer, placeOf);
  const sorted = leftToRight(columns);
  for (const column of sorted) column.x = leftLimit(column, 0);
  for (let i = 0; i < 2 * RELAXATIONS; i++) sorted.reverse().forEach(relax);

  const cells = layers.flat();
  const left = cells.reduce((x, cell) => Math.min(x, at(placeOf(cell)) - cell.width / 2), Infinity);
  for (const cell of cells) cell.x = at(placeOf(cell)) - left;
  return cells.reduce((x, cell) => Math.max(x, cell.x + cell.width / 2), 0);
}

/** Sets each cell's `x`, with the leftmost edge at 0, and gives the width of the whole. */
export function placeCells(layers: Cell[][]): number {
  const straight = layers.map((layer, i) => straightHops(layer, layers[i - 1]?.length ?? 0));
  const packed = (layer: Cell[]) => layer.reduce((sum, cell) => sum + cell.width + BOX_GAP, 0);
  const widestLayer = layers.reduce((most, layer) => Math.max(most, packed(layer)), 0);
  let width = 0;
  for (const length of COLUMN_LENGTHS) {
    width = placeColumns(layers, straight, length);
    if (width <= TOLERABLE_WIDENING * widestLayer) break;
  }
  return width;
}
