// How a tensor is laid out on the panel: its axes, the modes that suit it, and the element under the cursor.
import type { Tensor } from "relayscope";
import type { Described } from "../../panels.js";
import { type Axis, isChannel, layoutAxes, movedTo, offsetAlong, offsetAt, plainAxes, UNIT_AXIS } from "./axes.js";
import { holdsClassScores } from "./flow.js";
import { largest } from "./largest.js";
import { numbersOf } from "./numbers.js";
import type { Reading } from "./reading.js";
import type { Settings } from "./settings.js";
import { type Arrangement, arrange, type Sheet, sheetThrough } from "./sheet.js";

export type Mode = "scores" | "maps" | "heatmap" | "table";

/** As a setting, this asks for no layout, since "" asks for the one that is found. */
export const NO_LAYOUT = "plain";

export interface Display extends Arrangement {
  /** A guess has no source, and "" is no layout. */
  found: { layout: string; source?: string };
  layout: string;
  axes: Axis[];
  /** The first is the default. */
  modes: Mode[];
}

const USUAL_LAYOUTS: Record<number, string[]> = {
  3: ["NCW", "NWC", "CHW", "HWC", "OIW"],
  4: ["NCHW", "NHWC", "OIHW", "HWIO", "HWOI", "OHWI", "IOHW"],
  5: ["NCDHW", "NDHWC", "NCHWc", "OIDHW", "DHWIO"],
  6: ["OIHWio"],
};

export const layoutChoices = (found: string, rank: number): string[] => [
  ...new Set([found, ...(USUAL_LAYOUTS[rank] ?? []), ""]),
];

/** Where the model names no layout, what has the shape of an image is drawn as one. */
function layoutToDraw({ shape, layout }: Described): Display["found"] {
  if (layout && shape.length > 2 && layoutAxes(layout.layout, shape)) return layout;
  return { layout: shape.length === 4 && shape[3] <= 4 && shape[1] > 4 && shape[2] > 4 ? "NHWC" : "" };
}

export function displayOf({ flow, item }: Reading, tensor: Described, settings: Settings): Display {
  const { shape } = tensor;
  const found = layoutToDraw(tensor);
  const isValid = (layout: string) => layout === NO_LAYOUT || (layout && layoutAxes(layout, shape));
  const layout = [settings.layout, found.layout].find(isValid) ?? NO_LAYOUT;
  const axes = (layout !== NO_LAYOUT && layoutAxes(layout, shape)) || plainAxes(shape);
  const arrangement = arrange(axes, settings.rows, settings.columns);
  const modes: Mode[] = arrangement.tiles.extent > 1 ? ["maps", "heatmap", "table"] : ["heatmap", "table"];
  if (holdsClassScores(flow, item, shape)) modes.unshift("scores");
  else if (arrangement.rows.extent === 1 && arrangement.columns.extent > 1) modes.push("scores");
  return { ...arrangement, found, layout, axes, modes };
}

/** Until a place is chosen, it is the best class, or the middle of the first map, where a window meets no padding. */
export function cursorOf({ rows, columns, modes }: Display, tensor: Tensor, at: string): number {
  const { shape } = tensor;
  const index = at.split(",").map(Number);
  if (at !== "" && index.length === shape.length) return offsetAt(shape, index);
  if (modes[0] === "scores") {
    const [best] = largest(columns.extent, (place) => numbersOf(tensor)[offsetAlong(columns, place)], 1);
    return offsetAlong(columns, best);
  }
  return shape.length > 2 ? [rows, columns].reduce((offset, axis) => movedTo(offset, axis, axis.extent / 2), 0) : 0;
}

/** A table lists a lone axis downwards, in as few columns as can be scrolled. */
const tableWidth = (length: number) => 10 ** Math.max(0, Math.ceil(Math.log10(length / 1e5)));

export function sheetFor(display: Display, mode: Mode, cursor: number): Sheet {
  const { tiles, rows, columns } = display;
  const arrangement = { tiles: mode === "maps" ? tiles : UNIT_AXIS, rows, columns };
  return sheetThrough(arrangement, cursor, mode === "table" ? tableWidth : undefined);
}

/** The axes that need a slider. */
export function heldAxes({ axes }: Display, sheet: Sheet, mode: Mode): Axis[] {
  const shown = mode === "scores" ? [sheet.columns] : [sheet.tiles, sheet.rows, sheet.columns];
  return axes.filter((axis) => axis.extent > 1 && !shown.includes(axis));
}

/** The axis of channels, or what comes nearest to one. */
export function channelAxis({ axes, tiles, columns }: Display): Axis {
  return axes.find((axis) => isChannel(axis) && axis.extent > 1) ?? (tiles.extent > 1 ? tiles : columns);
}
