// Turns the part of a sheet that is in view into pixels.
import type { Stats } from "relayscope";
import { type Colour, diverging, INFINITY_COLOUR, NAN_COLOUR, sequential } from "../../logic/colours.js";
import { offsetAlong } from "./axes.js";
import { type Box, boxOf, type Geometry, tilesInView } from "./geometry.js";
import type { Sheet } from "./sheet.js";

/** Values of both signs are coloured about zero; others from the least to the greatest. */
export interface Scale {
  low: number;
  high: number;
  signed: boolean;
}

const SHADES = 255;
/** Near the colour of infinity, but darker. */
const MINUS_INFINITY_COLOUR: Colour = [0, 150, 255];

export function scaleOf({ min, max }: Pick<Stats, "min" | "max">, aboutZero = false): Scale {
  if (Number.isNaN(min)) return { low: 0, high: 0, signed: false };
  const peak = Math.max(-min, max);
  return aboutZero || (min < 0 && max > 0)
    ? { low: -peak, high: peak, signed: true }
    : { low: min, high: max, signed: false };
}

export const shadeOf = (signed: boolean, fraction: number) =>
  signed ? diverging(2 * fraction - 1) : sequential(fraction);

function fractionOf({ low, high, signed }: Scale, value: number): number {
  // Halves, as the range of float64 may itself overflow.
  return high > low ? (value / 2 - low / 2) / (high / 2 - low / 2) : signed ? 0.5 : 0;
}

export function colourOf(scale: Scale, value: number): Colour {
  if (Number.isFinite(value)) return shadeOf(scale.signed, fractionOf(scale, value));
  return Number.isNaN(value) ? NAN_COLOUR : value > 0 ? INFINITY_COLOUR : MINUS_INFINITY_COLOUR;
}

const packed = ([red, green, blue]: Colour) => red | (green << 8) | (blue << 16) | (255 << 24);
const [SEQUENTIAL, DIVERGING] = [false, true].map((signed) =>
  Int32Array.from({ length: SHADES }, (_, i) => packed(shadeOf(signed, i / (SHADES - 1)))),
);

/** Cells from `first` to before `end` share the pixels from `start` to before `stop`. */
interface Band {
  first: number;
  end: number;
  start: number;
  stop: number;
}

function bandsOf(count: number, origin: number, size: number, pixels: number): Band[] {
  const bands: Band[] = [];
  const edge = (cell: number) => Math.round(origin + cell * size);
  for (let cell = Math.max(0, Math.floor(-origin / size)); cell < count && edge(cell) <= pixels; cell++) {
    const [start, stop] = [Math.max(0, edge(cell)), Math.min(pixels, edge(cell + 1))];
    const last = bands.at(-1);
    if (stop > start)
      bands.push({ first: last?.end ?? Math.max(0, Math.floor(-origin / size)), end: cell + 1, start, stop });
    else if (last && cell === count - 1) last.end = count;
  }
  return bands;
}

export interface Picture {
  values: ArrayLike<number>;
  sheet: Sheet;
  scale: Scale;
}

/** `pixels` are RGBA, `width` to a row, and cover `view` at `ratio` to a CSS pixel. */
export function paint(
  pixels: Int32Array,
  width: number,
  picture: Picture,
  geometry: Geometry,
  view: Box,
  ratio: number,
) {
  const { sheet, scale } = picture;
  const shades = scale.signed ? DIVERGING : SEQUENTIAL;
  for (const tile of tilesInView(sheet, geometry, view)) {
    const corner = boxOf(geometry, { tile, row: 0, column: 0 });
    const columns = bandsOf(sheet.width, (corner.left - view.left) * ratio, corner.width * ratio, width);
    const rows = bandsOf(sheet.height, (corner.top - view.top) * ratio, corner.height * ratio, pixels.length / width);
    const readBand = bandReader(picture, tile, columns);
    for (const band of rows) {
      const [line, values] = [band.start * width, readBand(band)];
      for (let i = 0; i < values.length; i++) {
        const value = values[i];
        const colour = Number.isFinite(value)
          ? shades[Math.round(fractionOf(scale, value) * (SHADES - 1))]
          : packed(colourOf(scale, value));
        for (let x = columns[i].start; x < columns[i].stop; x++) pixels[line + x] = colour;
      }
      if (values.length === 0) continue;
      const [from, to] = [line + columns[0].start, line + columns[values.length - 1].stop];
      for (let y = 1; y < band.stop - band.start; y++) pixels.copyWithin(from + y * width, from, to);
    }
  }
}

/** Gives a value for each band of columns. Of cells that share a pixel it is the largest in size, or any NaN. */
function bandReader({ values, sheet }: Picture, tile: number, columns: Band[]) {
  const firstColumn = columns[0]?.first ?? 0;
  const offsets = new Int32Array((columns.at(-1)?.end ?? 0) - firstColumn);
  const fillOffsets = (first: number) => {
    for (let i = 0; i < offsets.length; i++) offsets[i] = offsetAlong(sheet.columns, first + i);
  };
  fillOffsets(firstColumn);
  const corner = sheet.base + offsetAlong(sheet.tiles, tile);
  const strongest = new Float64Array(columns.length);
  return (band: Band) => {
    strongest.fill(0);
    let filled = 0;
    for (let row = band.first; row < band.end; row++) {
      if (sheet.wrapped) fillOffsets(row * sheet.width + firstColumn);
      const start = corner + (sheet.wrapped ? 0 : offsetAlong(sheet.rows, row));
      const length = sheet.wrapped ? sheet.columns.extent - row * sheet.width : sheet.width;
      for (let i = 0; i < columns.length && columns[i].first < length; i++) {
        let best = strongest[i];
        for (let column = columns[i].first; column < Math.min(columns[i].end, length); column++) {
          const value = values[start + offsets[column - firstColumn]];
          if (Math.abs(value) > Math.abs(best) || Number.isNaN(value)) best = value;
        }
        strongest[i] = best;
        filled = Math.max(filled, i + 1);
      }
    }
    return strongest.subarray(0, filled);
  };
}
