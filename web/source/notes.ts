// What is written beside a line of the source.
import { entry } from "../logic/maps.js";
import { briefNumber, briefShape } from "../logic/numbers.js";
import type { Item } from "../panels.js";

export interface Note {
  kind: "shape" | "range" | "fault" | "generated" | "change";
  text: string;
}

export function groupByLine(items: readonly Item[]): Map<number, Item[]> {
  const lines = new Map<number, Item[]>();
  for (const item of items) if (item.line !== null) entry(lines, item.line, () => []).push(item);
  return lines;
}

function valueNotes({ stats, change, readable }: Item): Note[] {
  if (!readable) return [{ kind: "range", text: "not run" }];
  const notes: Note[] = [];
  if (change) notes.push({ kind: "change", text: `Δ ${briefNumber(change)}` });
  if (!stats) return notes;
  const { min, max, nans, infs } = stats;
  if (nans > 0) notes.push({ kind: "fault", text: `${nans} NaN` });
  if (infs > 0) notes.push({ kind: "fault", text: `${infs} ∞` });
  // The range leaves those out, and there is no room for both.
  if (nans + infs === 0 && !Number.isNaN(min)) {
    notes.push({ kind: "range", text: min === max ? briefNumber(min) : `${briefNumber(min)} … ${briefNumber(max)}` });
  }
  return notes;
}

/** A line stands for its last item, which is the outermost call; a line of several parameters, for none of them. */
export function notesFor(items: Item[]): Note[] {
  const last = items[items.length - 1];
  const generated = items.filter((item) => item.generated).length;
  if (last.role !== "node" && items.length > 1) {
    const count: Note = { kind: "range", text: `${items.length} parameters` };
    return generated > 0 ? [{ kind: "generated", text: `${generated} of ${items.length} generated` }] : [count];
  }
  const shape: Note = { kind: "shape", text: briefShape(last) };
  return last.generated ? [shape, { kind: "generated", text: "generated" }] : [shape, ...valueNotes(last)];
}
