// A run's profile, health and first NaN, for people to read.

import type { Cost, Health, NonFiniteExplanation, Profile } from "relayscope";
import { shareText, withPrefix } from "../common/amounts.js";
import { table } from "./table.js";
import type { Line, Styled } from "./terminal.js";

const profileColumns = [
  { title: "name" },
  { title: "operator" },
  ...["ms", "share", "operations", "bytes read", "written"].map((title) => ({ title, alignRight: true })),
  { title: "calls", alignRight: true, optional: true },
  { title: "kernel" },
];

const amountText = (amount: number) => withPrefix(amount).join("");

export function profileTable({ nodes, total }: Profile): Line[] {
  const costCells = (
    { ms, operations, counted, bytesRead, bytesWritten }: Cost,
    share: number,
    isTimed = true,
  ): Styled[] =>
    [
      isTimed ? ms.toFixed(3) : "",
      isTimed && total.ms > 0 ? shareText(share) : "",
      counted ? amountText(operations) : operations > 0 ? `over ${amountText(operations)}` : "?",
      amountText(bytesRead),
      amountText(bytesWritten),
    ].map((text) => ({ text }));
  const rows = nodes.map((node): Styled[] => [
    { text: node.name, style: "cyan" },
    { text: node.op },
    ...costCells(
      node,
      node.share,
      node.share > 0 || (node.fusedInto === null && (node.within === null || node.ms > 0)),
    ),
    { text: node.calls === 1 ? "" : String(node.calls) },
    { text: node.fusedInto === null ? node.kernel : `in that of ${node.fusedInto}`, style: "dim" },
  ]);
  const blank = { text: "" };
  return table(profileColumns, [
    ...rows,
    [{ text: "total", style: "bold" }, blank, ...costCells(total, 1), blank, blank],
  ]);
}

export function healthLines({ dead, saturated, float16 }: Health): Line[] {
  const groups = { "Dead channels": dead, "Saturated tensors": saturated, "Overflows of float16": float16 };
  return Object.entries(groups).flatMap(([title, findings]): Line[] =>
    findings.length === 0
      ? [`${title}: none`]
      : [[{ text: `${title}:`, style: "yellow" }], ...findings.map(({ message }) => `  ${message}`)],
  );
}

export function finitenessLines(explanation: NonFiniteExplanation | null): Line[] {
  if (!explanation) return [[{ text: "Every value is finite.", style: "green" }]];
  return [[{ text: explanation.summary, style: explanation.benign ? undefined : "red" }]];
}
