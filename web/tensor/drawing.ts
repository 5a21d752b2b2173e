// Draws a heatmap's two canvases: the values, and over them what is pointed at.
import { cssColour, inkOn } from "../logic/colours.js";
import { type Box, boxOf, type Geometry, tilesInView } from "./logic/geometry.js";
import { shortNumber } from "./logic/numbers.js";
import { colourOf, type Picture, paint } from "./logic/paint.js";
import { type Cell, cellOf, offsetOfCell } from "./logic/sheet.js";

export interface Stage extends Picture {
  geometry: Geometry;
  view: Box;
}

/** Clears the canvas, and sets it to draw in the sheet's own coordinates. */
function contextFor(canvas: HTMLCanvasElement, view: Box) {
  const ratio = devicePixelRatio;
  canvas.width = Math.max(1, Math.round(view.width * ratio));
  canvas.height = Math.max(1, Math.round(view.height * ratio));
  const context = canvas.getContext("2d") as CanvasRenderingContext2D;
  context.setTransform(ratio, 0, 0, ratio, -view.left * ratio, -view.top * ratio);
  return context;
}

export function drawValues(canvas: HTMLCanvasElement, stage: Stage) {
  const { geometry, view } = stage;
  const context = contextFor(canvas, view);
  const image = context.createImageData(canvas.width, canvas.height);
  paint(new Int32Array(image.data.buffer), canvas.width, stage, geometry, view, devicePixelRatio);
  context.putImageData(image, 0, 0);
  if (geometry.cellWidth >= 44 && geometry.cellHeight >= 16) writeNumbers(context, stage);
}

function writeNumbers(context: CanvasRenderingContext2D, { values, sheet, scale, geometry, view }: Stage) {
  Object.assign(context, { font: "10px system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  const inView = (start: number, room: number, size: number, count: number) => {
    const first = Math.max(0, Math.floor(start / size));
    return [first, Math.min(count, Math.ceil((start + room) / size))];
  };
  for (const tile of tilesInView(sheet, geometry, view)) {
    const corner = boxOf(geometry, { tile, row: 0, column: 0 });
    const [firstRow, endRow] = inView(view.top - corner.top, view.height, corner.height, sheet.height);
    const [firstColumn, endColumn] = inView(view.left - corner.left, view.width, corner.width, sheet.width);
    for (let row = firstRow; row < endRow; row++) {
      for (let column = firstColumn; column < endColumn; column++) {
        const offset = offsetOfCell(sheet, { tile, row, column });
        if (offset === undefined) continue;
        const { left, top, width, height } = boxOf(geometry, { tile, row, column });
        context.fillStyle = cssColour(inkOn(colourOf(scale, values[offset])));
        context.fillText(shortNumber(values[offset]), left + width / 2, top + height / 2, width - 4);
      }
    }
  }
}

/** White inside black shows on any colour. */
function outline(context: CanvasRenderingContext2D, { left, top, width, height }: Box) {
  for (const [colour, outset] of [
    ["#fff", 0.5],
    ["#000", 1.5],
  ] as const) {
    context.strokeStyle = colour;
    context.strokeRect(left - outset, top - outset, width + 2 * outset, height + 2 * outset);
  }
}

/** Veils all but the marked cells, and outlines those of each tile. */
function spotlight(context: CanvasRenderingContext2D, { sheet, geometry, view }: Stage, marks: readonly number[]) {
  const visible = new Map(tilesInView(sheet, geometry, view).map((tile) => [tile, [] as Cell[]]));
  for (const mark of marks) {
    const cell = cellOf(sheet, mark);
    if (cell) visible.get(cell.tile)?.push(cell);
  }
  context.fillStyle = "rgb(128 128 128 / 55%)";
  for (const [tile, cells] of visible) {
    if (cells.length >= Math.min(sheet.width * sheet.height, sheet.rows.extent * sheet.columns.extent)) continue;
    const whole = boxOf(geometry, { tile, row: 0, column: 0 }, sheet.height, sheet.width);
    context.fillRect(whole.left, whole.top, whole.width, whole.height);
    if (cells.length === 0) continue;
    const [least, most] = [{ ...cells[0] }, { ...cells[0] }];
    for (const cell of cells) {
      const { left, top, width, height } = boxOf(geometry, cell);
      context.clearRect(Math.floor(left), Math.floor(top), Math.ceil(width + 0.5), Math.ceil(height + 0.5));
      [least.row, least.column] = [Math.min(least.row, cell.row), Math.min(least.column, cell.column)];
      [most.row, most.column] = [Math.max(most.row, cell.row), Math.max(most.column, cell.column)];
    }
    outline(context, boxOf(geometry, least, most.row - least.row + 1, most.column - least.column + 1));
  }
}

export function drawOverlay(canvas: HTMLCanvasElement, stage: Stage, cursors: number[], marks?: readonly number[]) {
  const context = contextFor(canvas, stage.view);
  if (marks) spotlight(context, stage, marks);
  for (const cursor of cursors) {
    const cell = cellOf(stage.sheet, cursor);
    if (cell) outline(context, boxOf(stage.geometry, cell));
  }
}
