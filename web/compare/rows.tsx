// The measures of each node that was compared.
import { useMemo } from "preact/hooks";
import type { ComparisonRow, Verdict } from "relayscope";
import { briefNumber, percentText } from "../logic/numbers.js";
import { naturalKey } from "../logic/table.js";
import { sentence } from "../logic/words.js";
import type { ComparisonResult } from "../protocol.js";
import { type Column, NodeTable } from "../ui/node-table.js";
import type { ViewProps } from "../ui/props.js";

export interface Picking {
  current: ComparisonRow | undefined;
  onPick(row: ComparisonRow): void;
}

/** From the best to the worst. */
const VERDICTS: Record<Verdict, string> = {
  same: "same",
  rounding: "rounding",
  inherited: "inherited",
  random: "random",
  differs: "differs",
  shape: "other shape",
  dtype: "other dtype",
};
const SEVERITY = Object.keys(VERDICTS);

export const VerdictText = ({ row }: { row: ComparisonRow }) => (
  <span data-differs={!row.ok}>{VERDICTS[row.verdict]}</span>
);

export const snrText = (snr: number): string => `${briefNumber(Math.round(snr))} dB`;

/** The worst come first, and for most measures those are the greatest. */
function measure(
  key: "share" | "maxAbs" | "maxRel" | "cosine" | "snr",
  title: string,
  hint: string,
  text: (value: number) => string,
): Column<ComparisonRow> {
  return {
    ...{ key, title, hint },
    isNumber: true,
    descends: key !== "cosine" && key !== "snr",
    sortBy: (row) => (row.size > 0 ? row[key] : Number.NaN),
    cell: (row) => (row.size > 0 ? text(row[key]) : "–"),
  };
}

/** An input or weight that differs may explain every layer after it, so it goes before them. */
function columnsFor({ parameters, ranking }: ComparisonResult): Column<ComparisonRow>[] {
  const names = [...parameters.filter(({ ok }) => !ok).map(({ name }) => name), ...ranking];
  const ranks = new Map(names.map((name, rank) => [name, rank]));
  return [
    { key: "op", title: "Operator", cell: ({ op }) => op, groupOf: ({ op }) => op, sortBy: ({ op }) => naturalKey(op) },
    {
      key: "verdict",
      title: "Verdict",
      cell: (row) => <VerdictText row={row} />,
      groupOf: ({ verdict }) => VERDICTS[verdict],
      sortBy: ({ verdict }) => SEVERITY.indexOf(verdict),
      descends: true,
    },
    {
      key: "own",
      title: "Own SNR",
      hint: "The signal-to-noise ratio without the error that it inherits. Those at fault come first.",
      isNumber: true,
      cell: (row) => (row.size > 0 ? snrText((row.own ?? row).snr) : "–"),
      sortBy: ({ name }) => ranks.get(name) ?? names.length,
    },
    measure("snr", "SNR", "The signal-to-noise ratio, as the two sides ran", snrText),
    measure("share", "Outside", "The share of elements out of tolerance", percentText),
    measure("maxAbs", "Max abs", "The largest absolute error", briefNumber),
    measure("maxRel", "Max rel", "The largest relative error", briefNumber),
    measure("cosine", "Cosine", "Cosine similarity", (cosine) => cosine.toFixed(4)),
  ];
}

function faultOf({ ok, reason, note }: ComparisonRow): string | undefined {
  const clause = reason ?? note;
  return ok || clause === null ? undefined : sentence(clause);
}

export function RowTable({ result, ...props }: ViewProps & Picking & { result: ComparisonResult }) {
  const rows = useMemo(() => [...result.parameters, ...result.rows], [result]);
  const columns = useMemo(() => columnsFor(result), [result]);
  return (
    <NodeTable
      label={`Compared ${props.store.noun.value}s`}
      setting="compare.order"
      opening={["own", "Worst first"]}
      remarkOn={faultOf}
      {...{ rows, columns }}
      {...props}
    />
  );
}
