// A run's summary, for people to read.
import { sizeOf } from "../common/basics.js";
import type { Output, Row } from "./summary.js";
import { table } from "./table.js";
import type { Line, Styled } from "./terminal.js";
import { listSome, numberText, typeText } from "./words.js";

export const nodeTable = (rows: Row[]): Line[] => table(columns, rows.map(cellsOf));

export function generatedLines(generated: string[]): Line[] {
  return generated.length === 0 ? [] : [[{ text: "Generated, not real: ", style: "yellow" }, listSome(generated)]];
}

const columns = [
  { title: "name" },
  { title: "operator" },
  { title: "type" },
  { title: "min", alignRight: true },
  { title: "max", alignRight: true },
  { title: "mean", alignRight: true },
  { title: "not finite", optional: true },
  { title: "output", optional: true },
  { title: "layer", optional: true },
  { title: "source name", optional: true },
];

function cellsOf(row: Row): Styled[] {
  const isExact = !row.dtype?.includes("float");
  const isOneOfSeveral = row.name === row.tensor;
  const notFinite = [row.nans > 0 && `${row.nans} NaN`, row.infs > 0 && `${row.infs} inf`];
  return [
    { text: isOneOfSeveral ? (row.layer as string) : row.name, style: "cyan" },
    { text: row.op },
    { text: row.shape ? typeText(row) : "data", style: "dim" },
    { text: numberText(row.min, isExact) },
    { text: numberText(row.max, isExact) },
    { text: numberText(row.mean) },
    { text: notFinite.filter(Boolean).join(", "), style: "red" },
    { text: row.tensor ?? "", style: "dim" },
    { text: row.tensor !== undefined || row.layer === row.name ? "" : (row.layer ?? ""), style: "dim" },
    { text: row.tensor !== undefined || row.aliases.includes(row.name) ? "" : (row.aliases[0] ?? ""), style: "dim" },
  ];
}

export function outputLine({ name, dtype, shape, head }: Output): Line {
  const size = sizeOf(shape);
  const texts = head.map((value) => (typeof value === "string" ? value : numberText(value, !dtype.includes("float"))));
  const values = size > head.length ? [...texts, `... ${size - head.length} more`] : texts;
  return [{ text: name, style: "cyan" }, " = ", shape.length > 0 ? `[${values.join(", ")}]` : values[0]];
}
