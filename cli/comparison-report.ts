// A comparison, for people to read.
import type { Comparison, ComparisonRow, UncheckedLayer, Verdict } from "relayscope";
import { generatedLines } from "./report.js";
import { table } from "./table.js";
import type { Line, Style, Styled } from "./terminal.js";
import { counted, listSome, numberText } from "./words.js";

export interface View {
  /** Whether every row is listed, in the model's order. */
  all: boolean;
  generated: string[];
  /** False if the model is compared with itself. */
  hasReference: boolean;
  /** What a comparison against another engine adds. */
  engine?: { unchecked: UncheckedLayer[]; details: Line[]; steps: string[] };
}

const mostRows = 10;
const mostReasons = 10;

const columnsFor = (subject: string) => [
  { title: subject },
  { title: "operator", optional: true },
  { title: "verdict" },
  ...["max abs", "max rel", "cosine", "SNR dB", "outside"].map((title) => ({ title, alignRight: true })),
  ...["own max abs", "own SNR dB"].map((title) => ({ title, alignRight: true, optional: true })),
  { title: "reference", optional: true },
];

const verdictStyles: Record<Verdict, Style | undefined> = {
  same: "green",
  rounding: "green",
  inherited: "yellow",
  random: "yellow",
  differs: "red",
  shape: "red",
  dtype: "red",
};

/** Whether it differs only by what it inherits from a fault. */
const passesOn = ({ ok, own }: ComparisonRow) => !ok && own?.agrees === true;

function cellsOf(row: ComparisonRow): Styled[] {
  const fixed = (value: number, digits: number) => (Number.isFinite(value) ? value.toFixed(digits) : numberText(value));
  const decibels = (snr: number) => (snr === Number.POSITIVE_INFINITY ? "exact" : fixed(snr, 1));
  const measures = [
    numberText(row.maxAbs),
    numberText(row.maxRel),
    fixed(row.cosine, 6),
    decibels(row.snr),
    row.size === 0 ? "-" : `${Number((100 * row.share).toPrecision(3))}%`,
    row.own ? numberText(row.own.maxAbs) : "",
    row.own ? decibels(row.own.snr) : "",
  ];
  const layout = row.reading.theirLayout ? ` (${row.reading.theirLayout})` : "";
  return [
    { text: row.name, style: "cyan" },
    { text: row.op },
    passesOn(row)
      ? { text: `${row.verdict} (inherited)`, style: "yellow" }
      : { text: row.verdict, style: verdictStyles[row.verdict] },
    ...measures.map((text) => ({ text })),
    { text: ((row.kernel ?? (row.key === row.name ? "" : row.key)) + layout).trim(), style: "dim" },
  ];
}

const heading = (text: string): Line => [{ text, style: "bold" }];

function outputLines({ outputs }: Comparison, { all }: View): Line[] {
  if (outputs.length === 0) return [];
  const isShort = all || outputs.length <= mostRows;
  const shown = isShort
    ? outputs
    : outputs
        .toSorted((a, b) => Number(a.ok) - Number(b.ok) || b.nonFinite - a.nonFinite || a.snr - b.snr)
        .slice(0, mostRows);
  // An output is judged as the two sides ran. Its layer's own error is in the next table.
  const cells = shown.map((row) => cellsOf({ ...row, name: row.tensor, op: "", own: null }));
  const rest = isShort ? [] : [`and ${counted(outputs.length - mostRows, "more output")}, which --all lists`];
  return [...table(columnsFor("output"), cells), ...rest];
}

function parameterLines({ parameters }: Comparison, { all }: View): Line[] {
  if (parameters.length === 0) return [];
  const shown = all ? parameters : parameters.slice(0, mostRows);
  const cells = shown.map((row) => cellsOf({ ...row, op: "", own: null }));
  const rest =
    shown.length < parameters.length ? [`and ${parameters.length - shown.length} more, which --all lists`] : [];
  return [...table(columnsFor("input or weight"), cells), ...rest];
}

/** The worst, and the first fault wherever it ranks. A small model's other rows follow them. */
function worstRows({ rows, ranking, first }: Comparison): ComparisonRow[] {
  const places = new Map(ranking.map((name, place) => [name, place]));
  const placeOf = ({ name }: ComparisonRow) => places.get(name) ?? ranking.length;
  const sorted = rows.toSorted((a, b) => placeOf(a) - placeOf(b));
  if (rows.length <= 2 * mostRows) return sorted;
  return sorted.filter(({ name }, place) => (place < mostRows && places.has(name)) || name === first);
}

function layerLines(comparison: Comparison, { all }: View): Line[] {
  const { rows, layers, ranking } = comparison;
  const unit = layers === null ? "node" : "layer";
  if (all) return table(columnsFor(unit), rows.map(cellsOf));
  const shown = new Set(worstRows(comparison));
  const hidden = rows.filter((row) => !shown.has(row));
  const counts = {
    "at fault": hidden.filter((row) => !row.ok && !passesOn(row)).length,
    "passing on a fault": hidden.filter(passesOn).length,
    "in agreement": hidden.filter(({ ok }) => ok).length,
  };
  const kinds = Object.entries(counts).flatMap(([kind, count]) => (count > 0 ? [`${count} ${kind}`] : []));
  const more = counted(hidden.length, shown.size > 0 ? `more ${unit}` : unit);
  const rest =
    counts["in agreement"] === hidden.length
      ? `${more} ${hidden.length === 1 ? "agrees" : "agree"}`
      : `${more}: ${kinds.join(", ")}`;
  return [
    ...(ranking.length > 0 ? [heading(`Worst first, by the error that each ${unit} makes itself:`)] : []),
    ...(shown.size > 0 ? table(columnsFor(unit), [...shown].map(cellsOf)) : []),
    ...(hidden.length > 0 ? [`${rest}; --all lists every ${unit} in the model's order.`] : []),
  ];
}

function unmatchedLines({ unmatched, auxiliary, reasons, missingOutputs }: Comparison, { all, engine }: View): Line[] {
  const folded = new Set(all ? [] : auxiliary);
  const byReason = new Map<string, string[]>();
  const strays = unmatched.filter((one) => !folded.has(one)).map((name) => ({ name, reason: reasons[name] }));
  for (const { name, reason } of [...strays, ...(engine?.unchecked ?? [])]) {
    if (!byReason.has(reason)) byReason.set(reason, []);
    // A dump's keys end in the node's place, which only lengthens them.
    byReason.get(reason)?.push(name.replace(/____topo-index:.*/, ""));
  }
  const most = all && engine ? Number.POSITIVE_INFINITY : 3;
  const groups = [...byReason].map(([reason, keys]) => `${listSome(keys, most)}: ${reason}`);
  const outputs = missingOutputs.length === 1 ? "this output" : "these outputs";
  const lines = [
    ...(missingOutputs.length > 0 ? [`${listSome(missingOutputs, 3)}: only one side has ${outputs}`] : []),
    ...(all || groups.length <= mostReasons ? groups : [...groups.slice(0, mostReasons), "and more; --all says why"]),
    ...(folded.size > 0
      ? [`${counted(folded.size, "auxiliary tensor")}, such as conversions and repeats; --all says why`]
      : []),
  ];
  return lines.length > 0 ? [[{ text: "Not compared:", style: "yellow" }], ...lines.map((line) => `  ${line}`)] : [];
}

function worstElementOf({ tensor, own, ...total }: ComparisonRow): string {
  const { worst, atol, rtol, inSteps } = own?.agrees === false ? own : total;
  const [ours, theirs] = [worst.ours, worst.theirs].map((value) => (inSteps ? value : Number(value.toPrecision(7))));
  const tolerance = inSteps ? counted(atol, "step") : `${numberText(atol)} + ${numberText(rtol)} × |value|`;
  const here = own?.agrees === false && own.maxAbs !== total.maxAbs ? "here, from the reference's inputs," : "here";
  return `${tensor}[${worst.at.join(", ")}] is ${ours} ${here} and ${theirs} in the reference; the tolerance is ${tolerance}.`;
}

function detailsOf(row: ComparisonRow): Line[] {
  const { name, covers, verdict, reason, note } = row;
  if (verdict !== "differs") return [];
  return [
    reason ? `At ${name}, ${reason}.` : worstElementOf(row),
    ...(note ? [`Note: ${note}.`] : []),
    ...(covers.length > 1 ? [`The fault may be in any of ${listSome(covers)}.`] : []),
  ];
}

/** As a shell takes it. */
const quoted = (name: string) => (/^[\w%./:@+-]+$/.test(name) ? name : `'${name.replaceAll("'", "'\\''")}'`);

function nextSteps({ name, covers }: ComparisonRow, { generated, hasReference }: View): string[] {
  const steps = [
    generated.length > 0 &&
      hasReference &&
      "--input NAME=FILE and --params FILE give the values that the reference was made from",
    covers.length > 1 && "a reference that holds the tensors between those layers would narrow it down",
    hasReference && "`relayscope open --reference FILE`, with this model and its values, shows both sides' tensors",
    `\`relayscope reproduce --node ${quoted(name)}\`, with this model and its values, cuts it out for a bug report`,
  ];
  return steps.flatMap((step) => step || []);
}

/** The sections before the summary. */
export function comparisonSections(comparison: Comparison, view: View): Line[][] {
  const first = comparison.rows.find(({ ok }) => !ok);
  const steps = view.engine?.steps ?? (first ? nextSteps(first, view) : []);
  return [
    outputLines(comparison, view),
    parameterLines(comparison, view),
    layerLines(comparison, view),
    unmatchedLines(comparison, view),
    generatedLines(view.generated),
    first ? detailsOf(first) : (view.engine?.details ?? []),
    comparison.first === null ? [] : [heading("What to do next:"), ...steps.map((step) => `  ${step}`)],
  ];
}

/** The row of a file's layer goes without the Relay nodes behind it, which --nodes gives. */
function rowAsData(row: ComparisonRow): object {
  if (row.node === row.name) return row;
  return { ...row, node: undefined, coveredNodes: undefined, reading: { ...row.reading, theirNode: undefined } };
}

export function comparisonAsData(comparison: Comparison): object {
  return { ...comparison, rows: comparison.rows.map(rowAsData), outputs: comparison.outputs.map(rowAsData) };
}
