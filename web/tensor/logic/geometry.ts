// Where a sheet's tiles and cells lie, in CSS pixels.
import type { Cell, Sheet } from "./sheet.js";

export interface Box {
  left: number;
  top: number;
  width: number;
  height: number;
}

export interface Geometry {
  cellWidth: number;
  cellHeight: number;
  /** Tiles in a row. */
  across: number;
  /** From one tile to the next. */
  pitchX: number;
  pitchY: number;
  /** Room above each tile for its number. */
  label: number;
  width: number;
  height: number;
}

const GAP = 6;
const LABEL = 14;
const LARGEST_CELL = 56;
const SMALLEST_TILE = 48;
/** Browsers cannot scroll much further. */
const LARGEST_SHEET = 8e6;

/** Square, unless that would leave a long thin tensor as a hair. */
function cellSize({ width, height }: Sheet, roomX: number, roomY: number): [number, number] {
  const [x, y] = [Math.min(roomX / width, LARGEST_CELL), Math.min(roomY / height, LARGEST_CELL)];
  const side = Math.min(x, y);
  return [Math.min(x, Math.max(side, 48 / width)), Math.min(y, Math.max(side, Math.min(48 / height, 16)))];
}

/** The fewest tiles in a row with which all fit the room, as long as they stay large enough to read. */
function tileRoom(sheet: Sheet, roomX: number, roomY: number): number {
  for (let across = 1; ; across++) {
    const side = (roomX + GAP) / across - GAP;
    const tileHeight = cellSize(sheet, side, Math.min(side * 2, roomY - LABEL))[1] * sheet.height;
    const fits = Math.ceil(sheet.tiles.extent / across) * (tileHeight + LABEL + GAP) - GAP <= roomY;
    if (fits || (roomX + GAP) / (across + 1) - GAP < SMALLEST_TILE) return side;
  }
}

/** At a `zoom` of 1, a lone tile fits the room. */
export function measure(sheet: Sheet, roomX: number, roomY: number, zoom: number): Geometry {
  const count = sheet.tiles.extent;
  const [label, gap] = count > 1 ? [LABEL, GAP] : [0, 0];
  const side = count > 1 ? tileRoom(sheet, roomX, roomY) : roomX;
  const [fitX, fitY] = cellSize(sheet, side, count > 1 ? Math.min(side * 2, roomY - LABEL) : roomY);
  const scale = Math.min(zoom, LARGEST_SHEET / (fitX * sheet.width), LARGEST_SHEET / (fitY * sheet.height));
  const [cellWidth, cellHeight] = [fitX, fitY].map((size) => size * scale);
  const [pitchX, pitchY] = [cellWidth * sheet.width + gap, cellHeight * sheet.height + gap + label];
  const across = Math.max(1, Math.min(count, Math.floor((roomX + gap) / pitchX + 1e-6)));
  const [width, height] = [across * pitchX - gap, Math.ceil(count / across) * pitchY - gap];
  return { cellWidth, cellHeight, across, pitchX, pitchY, label, width, height };
}

export function boxOf(geometry: Geometry, { tile, row, column }: Cell, rows = 1, columns = 1): Box {
  const { cellWidth, cellHeight, across, pitchX, pitchY, label } = geometry;
  return {
    left: (tile % across) * pitchX + column * cellWidth,
    top: Math.floor(tile / across) * pitchY + label + row * cellHeight,
    width: columns * cellWidth,
    height: rows * cellHeight,
  };
}

export function cellAt(sheet: Sheet, geometry: Geometry, x: number, y: number): Cell | undefined {
  const { cellWidth, cellHeight, across, pitchX, pitchY, label } = geometry;
  const tile = Math.floor(y / pitchY) * across + Math.floor(x / pitchX);
  const [row, column] = [Math.floor(((y % pitchY) - label) / cellHeight), Math.floor((x % pitchX) / cellWidth)];
  const inTile = row >= 0 && row < sheet.height && column >= 0 && column < sheet.width;
  return inTile && x < across * pitchX && tile < sheet.tiles.extent ? { tile, row, column } : undefined;
}

export function tilesInView(sheet: Sheet, { across, pitchY }: Geometry, view: Box): number[] {
  const first = Math.max(0, Math.floor(view.top / pitchY)) * across;
  const end = Math.min(sheet.tiles.extent, Math.ceil((view.top + view.height) / pitchY) * across);
  return Array.from({ length: Math.max(0, end - first) }, (_, i) => first + i);
}
