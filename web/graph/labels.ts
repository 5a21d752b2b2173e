// The words on the graph and the room that they take. They are in a fixed-width font, so none has to be measured.

import type { TypeInfo } from "relayscope";
import { briefShape } from "../logic/numbers.js";
import type { Item } from "../panels.js";
import { isGroup, type Part } from "./parts.js";

export type ItemsByName = ReadonlyMap<string, Item>;

export const TITLE_SIZE = 12;
export const NOTE_SIZE = 10;
export const HEAD_HEIGHT = 26;
export const ROW_HEIGHT = 16;
export const TEXT_INSET = 9;
export const TOGGLE_WIDTH = 24;
export const GENERATED_MARK = "~";

const CHARACTER_WIDTH = 0.61;
const NARROWEST = 136;
const MOST_ROWS = 6;

/** Names keep their ends, which tell them apart. Characters that XML forbids are replaced. */
function shorten(text: string, length: number, keep: "start" | "end" = "end"): string {
  const cut = keep === "end" ? `…${text.slice(1 - length)}` : `${text.slice(0, length - 1)}…`;
  return printable(text.length > length ? cut : text);
}

export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, "\ufffd");
}

export function shapeText(type: TypeInfo | undefined): string {
  return type ? shorten(briefShape(type), 28, "start") : "";
}

/** A line of a box: words at its left, and fainter ones at its right. */
export interface Line {
  text: string;
  note: string;
  /** The item that it selects. */
  name?: string;
}

const marked = (text: string, item: Item | undefined) => (item?.generated ? `${GENERATED_MARK}${text}` : text);

export function headLine(part: Part, items: ItemsByName): Line {
  const { kind, title, name } = part;
  if (name === undefined) return { text: shorten(title, 32), note: "" };
  if (kind === "input") return { text: marked(shorten(title, 32), items.get(name)), note: "", name };
  // A name such as "add@7" would only say the operator again.
  const note = name.startsWith(`${items.get(name)?.op}@`) ? name.slice(name.lastIndexOf("@")) : name;
  return { text: shorten(title, 32, "start"), note: shorten(note, items.get(name)?.node ? 22 : 14), name };
}

export function weightLines({ weights }: Part, items: ItemsByName): Line[] {
  const shown = weights.length > MOST_ROWS ? weights.slice(0, MOST_ROWS - 1) : weights;
  const lines: Line[] = shown.map((name) => {
    const item = items.get(name);
    return { text: marked(shorten(name, 20), item), note: shapeText(item), name };
  });
  if (shown !== weights) lines.push({ text: `and ${weights.length - shown.length} more`, note: "" });
  return lines;
}

/** The size of a node, or of a group that is closed. */
export function faceSize(part: Part, items: ItemsByName): { width: number; height: number } {
  const widthOf = ({ text, note }: Line, size: number) =>
    CHARACTER_WIDTH * (text.length * size + (note ? note.length + 2 : 0) * NOTE_SIZE) + 2 * TEXT_INSET;
  const rows = weightLines(part, items);
  const head = widthOf(headLine(part, items), TITLE_SIZE) + (isGroup(part) ? TOGGLE_WIDTH : 0);
  const width = Math.max(part.kind === "variable" ? 0 : NARROWEST, head, ...rows.map((row) => widthOf(row, NOTE_SIZE)));
  return {
    width: 8 * Math.ceil(width / 8),
    height: HEAD_HEIGHT + (rows.length > 0 ? rows.length * ROW_HEIGHT + 6 : 0),
  };
}

/** Everything that is known of an item, for a tooltip or a screen reader. */
export function describe(item: Item): string {
  const facts = [item.name, item.role === "node" ? item.op : item.role, item.type, ...item.aliases];
  if (item.layerOp !== undefined && !item.node) facts.push(`in ${item.layer} (${item.layerOp})`);
  if (item.generated) facts.push("generated");
  if (!item.readable) facts.push("not run");
  return printable(facts.filter(Boolean).join(", "));
}
