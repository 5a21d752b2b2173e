// A run's summary, for people to read.
import { listSome } from "./model.js";
import type { Output, Row, Summary } from "./summary.js";
import { table } from "./table.js";
import type { Line, Styled } from "./terminal.js";

export function report({ nodes, outputs, generated }: Summary): Line[] {
  const lines: Line[] = [...table(columns, nodes.map(cellsOf)), "", ...outputs.map(outputLine)];
  if (generated.length === 0) return lines;
  return [...lines, "", [{ text: "Generated, not real: ", style: "yellow" }, listSome(generated)]];
}

const columns = [
  { title: "name" },
  { title: "operator" },
  { title: "type" },
  { title: "min", alignRight: true },
  { title: "max", alignRight: true },
  { title: "mean", alignRight: true },
  { title: "not finite", optional: true },
  { title: "source name", optional: true },
];

function cellsOf(row: Row): Styled[] {
  const isExact = !row.dtype?.includes("float");
  const notFinite = [row.nans > 0 && `${row.nans} NaN`, row.infs > 0 && `${row.infs} inf`];
  return [
    { text: row.name, style: "cyan" },
    { text: row.op },
    { text: row.shape ? `${row.dtype}[${row.shape.join(", ")}]` : "data", style: "dim" },
    { text: numberText(row.min, isExact) },
    { text: numberText(row.max, isExact) },
    { text: numberText(row.mean, false) },
    { text: notFinite.filter(Boolean).join(", "), style: "red" },
    { text: row.aliases.includes(row.name) ? "" : (row.aliases[0] ?? ""), style: "dim" },
  ];
}

function outputLine({ name, dtype, shape, head }: Output): Line {
  const size = shape.reduce((product, extent) => product * extent, 1);
  const texts = head.map((value) => (typeof value === "string" ? value : numberText(value, !dtype.includes("float"))));
  const values = size > head.length ? [...texts, `... ${size - head.length} more`] : texts;
  return [{ text: name, style: "cyan" }, " = ", shape.length > 0 ? `[${values.join(", ")}]` : values[0]];
}

/** Four significant digits, or all those of an integer. A statistic is NaN when there are no finite values. */
function numberText(value: number, isExact: boolean): string {
  if (Number.isNaN(value)) return "-";
  if (isExact && Number.isSafeInteger(value)) return String(value);
  const rounded = Number(value.toPrecision(4));
  return rounded === 0 || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 1e4)
    ? String(rounded)
    : value.toExponential(3);
}
