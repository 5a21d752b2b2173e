// A report on precisions, for people to read.
import type { LayerPrecision, PrecisionOutcome, PrecisionReport } from "relayscope";
import { table } from "./table.js";
import type { Line, Styled } from "./terminal.js";
import { counted, listSome, numberText } from "./words.js";

const shownRows = 15;

function percent(share: number | null): string {
  if (share === null) return "";
  return Number.isFinite(share) ? `${numberText(Number((100 * share).toPrecision(3)))}%` : "not finite";
}

const right = (title: string, optional = false) => ({ title, alignRight: true, optional });

function layerLines(report: PrecisionReport, showsAll: boolean): Line[] {
  const { layers, tolerance, target, inputs } = report;
  const kept = new Set(report.keep);
  const part = (some: number, { count }: LayerPrecision) => (some > 0 ? percent(some / count) : "");
  const cellsOf = (row: LayerPrecision): Styled[] => [
    { text: row.name, style: "cyan" },
    { text: row.op },
    { text: numberText(row.min ?? Number.NaN) },
    { text: numberText(row.max ?? Number.NaN) },
    { text: part(row.overflow, row), style: "red" },
    { text: part(row.underflow, row) },
    { text: percent(row.error) },
    { text: percent(row.effect), style: (row.effect ?? 0) > tolerance ? "red" : undefined },
    { text: row.topChanges ? `${row.topChanges} of ${row.effectInputs}` : "" },
    { text: kept.has(row.name) ? "keep" : row.unit.length === 0 ? "fixed" : "", style: "green" },
  ];
  const columns = [
    ...[{ title: "layer" }, { title: "operator" }, right("min"), right("max")],
    ...[right(target === "int8" ? "clipped" : "overflow", true), right("underflow", true)],
    ...[right("own error"), right("effect"), right("top class", true), { title: "choice", optional: true }],
  ];
  const shown = showsAll ? layers : layers.slice(0, shownRows);
  const rest = layers.length - shown.length;
  const isSampled = shown.some(({ effect, effectInputs }) => effect !== null && effectInputs < inputs);
  return [
    `Each layer alone in ${target}, on the worst of ${counted(inputs, "input")}:`,
    ...table(columns, shown.map(cellsOf)),
    ...(rest > 0 ? [dim(`and ${counted(rest, "more layer")}; --all lists them`)] : []),
    ...(isSampled
      ? [dim("A lesser layer's effect is measured on the input that gives it the largest own error.")]
      : []),
  ];
}

const dim = (text: string): Line => [{ text, style: "dim" }];

function outcomeLines({ outcomes, sufficient, target, inputs, keep, tolerance }: PrecisionReport): Line[] {
  const cellsOf = (title: string, outcome: PrecisionOutcome): Styled[] => [
    { text: title },
    { text: percent(outcome.error), style: outcome.isWithinTolerance ? "green" : "red" },
    { text: percent(outcome.meanError) },
    { text: `${outcome.failing} of ${inputs}` },
    { text: outcome.topClass ? `${outcome.topClass.changed} of ${outcome.topClass.total}` : "" },
    { text: outcome.error > 0 ? `${outcome.worst.output} for ${outcome.worst.input}` : "", style: "dim" },
  ];
  const rows = [cellsOf(`all in ${target}`, outcomes.before)];
  if (keep.length > 0) rows.push(cellsOf(`${counted(keep.length, "layer")} in float32`, outcomes.after));
  if (sufficient && sufficient.error > 0)
    rows.push(cellsOf(`${counted(sufficient.keep.length, "layer")}, with --tolerance ${tolerance}`, sufficient));
  const measures = [right("worst error"), right("mean"), right("outside tolerance"), right("top class changed", true)];
  return table([{ title: "outputs" }, ...measures, { title: "worst at", optional: true }], rows);
}

/** How to call onnxruntime's tools, whose defaults give another model than the one that was measured. */
const advice: Partial<Record<PrecisionReport["target"], string>> = {
  float16:
    "Use OnnxModel(model).convert_float_to_float16. The plain function of that name still rounds between kept nodes.",
  int8: 'Use per_channel=True and QUInt8 types, and a session with disabled_optimizers=["WeightBiasQuantization"].',
};

function fixLines({ target, keep, outcomes }: PrecisionReport): Line[] {
  if (keep.length === 0) return [];
  const [tool, argument] = target === "int8" ? ["quantiser", "nodes_to_exclude"] : ["converter", "node_block_list"];
  const more = outcomes.after.nodes.length > keep.length ? ", with the nodes that must stay in float32 too" : "";
  return [
    `Keep in float32: ${listSome(keep, 8)}`,
    `For onnxruntime's ${tool}${more}:`,
    ...(advice[target] ? [dim(advice[target])] : []),
    [{ text: `${argument}=${outcomes.after.list}`, style: "bold" }],
  ];
}

export function precisionSections(report: PrecisionReport, showsAll: boolean): Line[][] {
  return [
    layerLines(report, showsAll),
    report.assumptions.map(dim),
    outcomeLines(report),
    [[{ text: report.summary, style: report.status === "outside" ? "red" : "green" }]],
    fixLines(report),
  ];
}
