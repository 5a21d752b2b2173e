// The one sentence that a comparison comes to.

import type { Comparison, ComparisonRow } from "./types.js";

const brief = (value: number) =>
  String(Number.isInteger(value) && Math.abs(value) < 1e12 ? value : Number(value.toPrecision(3)));

function placeOf({ name, op, covers }: ComparisonRow, isOneKernel: boolean): string {
  if (covers.length < 2) return `${name} (${op})`;
  return isOneKernel
    ? `${name} (${op}), in a kernel that begins at ${covers[0]}`
    : `${name} (${op}) or before it, from ${covers[0]} on`;
}

function faultOf(row: ComparisonRow): string {
  if (row.verdict !== "differs") return `${row.note}`;
  const { outside, size, nonFinite, maxAbs, inSteps } = row.outside === 0 && row.own ? row.own : row;
  const elements = (count: number) =>
    `${count} of ${size} ${size === 1 ? "element" : "elements"} ${count === 1 ? "is" : "are"}`;
  if (nonFinite > 0) return `${elements(nonFinite)} NaN or infinite on one side only`;
  return `${elements(outside)} off by up to ${brief(maxAbs)}${inSteps ? (maxAbs === 1 ? " step" : " steps") : ""}`;
}

export function summaryOf({ rows, parameters, nodes, layers, ambiguous }: Omit<Comparison, "summary">): string {
  const fault = rows.find((row) => !row.ok);
  const drift = rows.find((row) => row.verdict === "inherited");
  const unit = layers === null ? "node" : "layer";
  const total = layers ?? nodes;
  // A layer may be spread over several kernels.
  const isOneKernel = layers === null && Boolean(fault?.kernel);
  const clauses = [];
  if (fault) clauses.push(`First difference at ${placeOf(fault, isOneKernel)}: ${faultOf(fault)}`);
  else if (drift)
    clauses.push(`No ${unit} is at fault, though rounding grows beyond the tolerance from ${drift.name} on`);
  else clauses.push(rows.every((row) => row.verdict === "same") ? "No difference" : "No difference beyond rounding");

  if (parameters.length === 1) clauses.push(`${parameters[0].name} is not the same on both sides`);
  if (parameters.length > 1)
    clauses.push(
      `${parameters.length} inputs and weights, from ${parameters[0].name} on, are not the same on both sides`,
    );
  if (ambiguous.length > 0)
    clauses.push(`${ambiguous.length} ambiguous ${ambiguous.length === 1 ? "name was" : "names were"} left out`);
  clauses.push(
    `${rows.length} of ${total} ${unit}${total === 1 ? "" : "s"} ${rows.length === 1 ? "was" : "were"} compared.`,
  );
  return clauses.join("; ");
}
