// The measures of each node that was compared.
import type { ComparisonRow, Verdict } from "relayscope";
import { briefNumber, percentText } from "../logic/numbers.js";
import { type Column, NodeTable } from "../ui/node-table.js";

export interface RowsProps {
  rows: readonly ComparisonRow[];
  current: ComparisonRow | undefined;
  onPick(row: ComparisonRow): void;
}

const VERDICTS: Record<Verdict, string> = {
  same: "same",
  rounding: "rounding",
  inherited: "inherited",
  random: "random",
  differs: "differs",
  shape: "other shape",
  dtype: "other dtype",
};

const measure = (title: string, hint: string, text: (row: ComparisonRow) => string): Column<ComparisonRow> => ({
  title,
  hint,
  isNumber: true,
  cell: (row) => (row.size > 0 ? text(row) : "–"),
});

const columns: Column<ComparisonRow>[] = [
  { title: "Operator", cell: ({ op }) => op },
  { title: "Verdict", cell: ({ ok, verdict }) => <span data-differs={!ok}>{VERDICTS[verdict]}</span> },
  measure("Outside", "The share of elements out of tolerance", ({ share }) => percentText(share)),
  measure("Max abs", "The largest absolute error", ({ maxAbs }) => briefNumber(maxAbs)),
  measure("Max rel", "The largest relative error", ({ maxRel }) => briefNumber(maxRel)),
  measure("Cosine", "Cosine similarity", ({ cosine }) => cosine.toFixed(4)),
  measure("SNR", "The signal-to-noise ratio", ({ snr }) => `${briefNumber(Math.round(snr))} dB`),
];

export function RowTable(props: RowsProps & { noun: string }) {
  return <NodeTable label={`Compared ${props.noun}s`} columns={columns} {...props} />;
}
