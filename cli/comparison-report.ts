// A comparison, for people to read.
import type { Comparison, ComparisonRow, Verdict } from "relayscope";
import { table } from "./table.js";
import type { Line, Style, Styled } from "./terminal.js";
import { listSome, numberText } from "./words.js";

const mostReasons = 10;

const columns = [
  { title: "name" },
  { title: "operator" },
  { title: "verdict" },
  ...["max abs", "max rel", "cosine", "SNR dB", "outside"].map((title) => ({ title, alignRight: true })),
  { title: "own error", alignRight: true, optional: true },
  { title: "reference", optional: true },
];

const verdictStyles: Record<Verdict, Style | undefined> = {
  same: "green",
  rounding: "green",
  inherited: "yellow",
  differs: "red",
  shape: "red",
  dtype: "red",
};

function cellsOf(row: ComparisonRow): Styled[] {
  const fixed = (value: number, digits: number) => (Number.isFinite(value) ? value.toFixed(digits) : numberText(value));
  const measures = [
    numberText(row.maxAbs),
    numberText(row.maxRel),
    fixed(row.cosine, 6),
    fixed(row.snr, 1),
    row.size === 0 ? "-" : `${Number((100 * row.share).toPrecision(3))}%`,
    row.own ? numberText(row.own.maxAbs) : "",
  ];
  const layout = row.reading.theirLayout ? ` (${row.reading.theirLayout})` : "";
  return [
    { text: row.name, style: "cyan" },
    { text: row.op },
    { text: row.verdict, style: verdictStyles[row.verdict] },
    ...measures.map((text) => ({ text })),
    { text: ((row.kernel ?? (row.key === row.name ? "" : row.key)) + layout).trim(), style: "dim" },
  ];
}

function detailsOf({ tensor, worst, covers, verdict, atol, rtol, inSteps }: ComparisonRow): Line[] {
  if (verdict !== "differs") return [];
  const [ours, theirs] = [worst.ours, worst.theirs].map((value) => (inSteps ? value : Number(value.toPrecision(7))));
  const tolerance = inSteps ? `${atol} steps` : `${numberText(atol)} + ${numberText(rtol)} × |value|`;
  return [
    `${tensor}[${worst.at.join(", ")}] is ${ours} here and ${theirs} in the reference; the tolerance is ${tolerance}.`,
    ...(covers.length > 1 ? [`The fault may be in any of ${listSome(covers)}.`] : []),
  ];
}

function unmatchedLines({ unmatched, reasons }: Comparison): Line[] {
  if (unmatched.length === 0) return [];
  const byReason = new Map<string, string[]>();
  for (const key of unmatched) {
    if (!byReason.has(reasons[key])) byReason.set(reasons[key], []);
    // A dump's keys end in the node's place, which only lengthens them.
    byReason.get(reasons[key])?.push(key.replace(/____topo-index:.*/, ""));
  }
  const lines = [...byReason].map(([reason, keys]) => `  ${listSome(keys, 3)}: ${reason}`);
  const rest = lines.length > mostReasons ? ["  and more, which --json lists"] : [];
  return [[{ text: "Not compared:", style: "yellow" }], ...lines.slice(0, mostReasons), ...rest];
}

/** The sections before the sentence that it comes to. */
export function comparisonSections(comparison: Comparison): Line[][] {
  const { rows, parameters } = comparison;
  const first = rows.find(({ ok }) => !ok);
  return [
    table(columns, [...parameters, ...rows].map(cellsOf)),
    unmatchedLines(comparison),
    first ? detailsOf(first) : [],
  ];
}
