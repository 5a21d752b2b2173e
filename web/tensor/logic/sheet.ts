// The slice of a tensor that is on show: tiles of rows and columns, with every other axis held at one place.
import { type Axis, clamp, coordinateOn, isChannel, movedTo, offsetAlong, UNIT_AXIS } from "./axes.js";

export interface Arrangement {
  tiles: Axis;
  rows: Axis;
  columns: Axis;
}

export interface Sheet extends Arrangement {
  /** The offset of the first element on show. */
  base: number;
  /** A lone axis is wrapped into rows of `width`, the last of which may be short. */
  wrapped: boolean;
  width: number;
  height: number;
}

export interface Cell {
  tile: number;
  row: number;
  column: number;
}

/** The last two axes that are longer than 1, or those named, in tiles by channel or else by the axis before them. */
export function arrange(axes: readonly Axis[], rowsName?: string, columnsName?: string): Arrangement {
  const free = axes.filter((axis) => axis.extent > 1);
  const take = (place: number) => (place < 0 ? undefined : free.splice(place, 1)[0]);
  const [namedRows, namedColumns] = [rowsName, columnsName].map((name) =>
    take(free.findIndex((axis) => axis.name === name)),
  );
  const columns = namedColumns ?? free.pop() ?? UNIT_AXIS;
  const rows = namedRows ?? free.pop() ?? UNIT_AXIS;
  return { tiles: free.find(isChannel) ?? free.pop() ?? UNIT_AXIS, rows, columns };
}

function wrapWidth(length: number): number {
  return length <= 16 ? length : 2 ** Math.ceil(Math.log2(Math.sqrt(2 * length)));
}

/** The sheet that holds the element at `offset`. */
export function sheetThrough(arrangement: Arrangement, offset: number, wrapAt = wrapWidth): Sheet {
  const { tiles, rows, columns } = arrangement;
  const base = [tiles, rows, columns].reduce((rest, axis) => movedTo(rest, axis, 0), offset);
  const wrapped = rows.extent === 1;
  const width = wrapped ? wrapAt(columns.extent) : columns.extent;
  return { ...arrangement, base, wrapped, width, height: wrapped ? Math.ceil(columns.extent / width) : rows.extent };
}

/** Nothing past the end of a wrapped axis. */
export function offsetOfCell(sheet: Sheet, { tile, row, column }: Cell): number | undefined {
  const start = sheet.base + offsetAlong(sheet.tiles, tile);
  if (!sheet.wrapped) return start + offsetAlong(sheet.rows, row) + offsetAlong(sheet.columns, column);
  const place = row * sheet.width + column;
  return place < sheet.columns.extent ? start + offsetAlong(sheet.columns, place) : undefined;
}

/** Nothing for an element of another slice. */
export function cellOf(sheet: Sheet, offset: number): Cell | undefined {
  const place = coordinateOn(sheet.columns, offset);
  const row = sheet.wrapped ? Math.floor(place / sheet.width) : coordinateOn(sheet.rows, offset);
  const cell = { tile: coordinateOn(sheet.tiles, offset), row, column: place % sheet.width };
  return offsetOfCell(sheet, cell) === offset ? cell : undefined;
}

/** Where a key leads from the element at `offset`, or nothing if it is not a key that moves. */
export function afterKey(sheet: Sheet, pages: Axis, offset: number, key: string): number | undefined {
  const cell = cellOf(sheet, offset);
  if (!cell) return undefined;
  const step = (rows: number, columns: number) => {
    const [row, column] = [clamp(cell.row + rows, sheet.height), clamp(cell.column + columns, sheet.width)];
    return offsetOfCell(sheet, { ...cell, row, column }) ?? movedTo(offset, sheet.columns, sheet.columns.extent);
  };
  const turn = (by: number) =>
    pages.extent > 1 ? movedTo(offset, pages, coordinateOn(pages, offset) + by) : step(10 * by, 0);
  const moves: Record<string, () => number> = {
    ArrowLeft: () => step(0, -1),
    ArrowRight: () => step(0, 1),
    ArrowUp: () => step(-1, 0),
    ArrowDown: () => step(1, 0),
    Home: () => step(0, -sheet.width),
    End: () => step(0, sheet.width),
    PageUp: () => turn(-1),
    PageDown: () => turn(1),
  };
  return moves[key]?.();
}
