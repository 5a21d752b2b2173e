// The few sentences that a comparison comes to. They name no option, since the page and the command print them too.

import { counted, listSome } from "../words.js";
import { named, type Premises } from "./premises.js";
import { isOwnFault, ownSnr, ranked, snrOf } from "./ranking.js";
import type { Comparison, ComparisonRow, ErrorMeasures } from "./types.js";

type Findings = Omit<Comparison, "summary">;

/** In decibels, the default tolerance of float32. No layer that is more exact than this is worth naming. */
const NEGLIGIBLE_SNR = 80;

const brief = (value: number) =>
  String(Number.isInteger(value) && Math.abs(value) < 1e12 ? value : Number(value.toPrecision(3)));

const amountOf = ({ maxAbs, inSteps }: ErrorMeasures) =>
  brief(maxAbs) + (inSteps ? (maxAbs === 1 ? " step" : " steps") : "");

const elementsOf = (count: number, size: number) =>
  `${count} of ${counted(size, "element")} ${count === 1 ? "is" : "are"}`;

const nonFiniteOf = ({ nonFinite, size }: ErrorMeasures) =>
  `${elementsOf(nonFinite, size)} NaN or infinite on one side only`;

const decibels = (snr: number) => `SNR ${snr.toFixed(1)} dB`;

/** What follows "differs" or "agrees". */
function extentOf(row: ComparisonRow): string {
  if (row.verdict === "shape" || row.verdict === "dtype") return `: ${row.note}`;
  if (row.nonFinite > 0) return `: ${nonFiniteOf(row)}`;
  if (row.inSteps && !row.ok)
    return ` in ${row.outside} of ${counted(row.size, "element")}, by up to ${brief(row.maxAbs)}`;
  const measures = [
    ...(Number.isFinite(row.snr) ? [decibels(row.snr)] : []),
    ...(row.cosine < 0.99995 && row.size > 1 ? [`cosine ${row.cosine.toFixed(4)}`] : []),
  ];
  const amount = ` ${agrees(row) ? "to within" : "by up to"} ${amountOf(row)}`;
  return measures.length > 0 ? `${amount} (${measures.join(", ")})` : amount;
}

export const agrees = ({ verdict }: ComparisonRow) => verdict === "same" || verdict === "rounding";

/** As the two sides ran, and not by own error. */
const worseOf = (worst: ComparisonRow | undefined, row: ComparisonRow) =>
  worst && snrOf(worst) <= snrOf(row) ? worst : row;

function comparedOutputs(outputs: ComparisonRow[], isWhole: boolean): string {
  const differing = outputs.filter((row) => !agrees(row));
  const unequal = outputs.filter(({ verdict }) => verdict !== "same");
  const worst = (differing.length > 0 ? differing : unequal).reduce<ComparisonRow | undefined>(worseOf, undefined);
  if (outputs.length === 1) {
    const verb = !worst ? "is identical" : (agrees(worst) ? "agrees" : "differs") + extentOf(worst);
    return `The ${named("output", [outputs[0].tensor])} ${verb}`;
  }
  const all = isWhole ? `The ${outputs.length} outputs` : `${outputs.length} outputs`;
  if (!worst) return `${all} are identical`;
  if (differing.length === 0) return `${all} agree, the worst of them, ${worst.tensor},${extentOf(worst)}`;
  if (differing.length === 1) return `Of ${outputs.length} outputs, ${worst.tensor} differs${extentOf(worst)}`;
  return `${differing.length} of ${outputs.length} outputs differ; the worst, ${worst.tensor}, differs${extentOf(worst)}`;
}

export function outputSentences({ outputs, missingOutputs: missing, first, rows }: Findings): string[] {
  // It may be our run that stopped before it.
  const lack =
    missing.length === 1 ? "was not compared: only one side has it" : "were not compared: only one side has them";
  if (outputs.length === 0)
    return missing.length === 0 ? [] : [`The output${missing.length === 1 ? "" : "s"} ${lack}.`];
  const rest = missing.length > 0 ? `; ${listSome(missing, 3)} ${lack}` : "";
  const isByChance = first === null && !outputs.every(agrees) && rows.some(({ verdict }) => verdict === "random");
  const cause = isByChance ? ", since each side drew random numbers of its own" : "";
  return [`${comparedOutputs(outputs, missing.length === 0)}${cause}${rest}.`];
}

function placeOf({ name, op, covers }: ComparisonRow, isOneKernel: boolean): string {
  if (covers.length < 2) return `${name} (${op})`;
  return isOneKernel
    ? `${name} (${op}), in a kernel that begins at ${covers[0]}`
    : `${name} (${op}) or before it, from ${covers[0]} on`;
}

function faultOf(row: ComparisonRow): string {
  if (row.verdict !== "differs") return `${row.note}`;
  if (row.reason) return row.reason;
  const measures = row.own?.agrees === false ? row.own : row;
  if (measures.nonFinite > 0) return nonFiniteOf(measures);
  return `${elementsOf(measures.outside, measures.size)} off by up to ${amountOf(measures)}`;
}

function verdictOf({ rows, layers }: Findings, unit: string): string {
  const fault = rows.find((row) => !row.ok);
  // A layer may be spread over several kernels.
  if (fault)
    return `First difference at ${placeOf(fault, layers === null && Boolean(fault.kernel))}: ${faultOf(fault)}`;
  const random = rows.find((row) => row.verdict === "random");
  if (random)
    return `No difference but for the random numbers of ${random.name} (${random.op}), which were taken from the other side`;
  const drift = rows.find((row) => row.verdict === "inherited");
  if (drift) return `No ${unit} is at fault, though rounding grows beyond the tolerance from ${drift.name} on`;
  return rows.every((row) => row.verdict === "same") ? "No difference" : "No difference beyond rounding";
}

function weightClauses(weights: ComparisonRow[]): string[] {
  if (weights.length < 2) return weights.map(({ name }) => `${name} is not the same on both sides`);
  return [`${weights.length} weights, from ${weights[0].name} on, are not the same on both sides`];
}

function coverageOf({ rows, nodes, layers, unmatched, auxiliary, ambiguous }: Findings, unit: string): string[] {
  const strays = unmatched.length - auxiliary.length - ambiguous.length;
  const compared = `${rows.length} of ${counted(layers ?? nodes, unit)} ${rows.length === 1 ? "was" : "were"} compared`;
  return [
    ...(ambiguous.length > 0
      ? [`${ambiguous.length} ambiguous ${ambiguous.length === 1 ? "name was" : "names were"} left out`]
      : []),
    strays > 0 ? `${compared}, and ${strays} of the other side's tensors matched nothing` : compared,
  ];
}

/** It is said where there are several faults, or none but the rounding of a coarse format. */
function blameSentences({ rows, first }: Findings, unit: string): string[] {
  const [worst] = ranked(rows);
  if (!worst?.own || rows.length === 1) return [];
  const snr = ownSnr(worst);
  const faults = rows.filter(isOwnFault).length;
  if (first === null ? snr >= NEGLIGIBLE_SNR : faults < 2) return [];
  const place = `${worst.name} (${worst.op})${Number.isFinite(snr) ? `, with ${decibels(snr)}` : ""}`;
  return [`${first === null ? "The" : `Of ${faults} ${unit}s at fault, the`} largest own error is at ${place}.`];
}

export function summaryOf(findings: Findings, { doubts, others }: Premises): string {
  const unit = findings.layers === null ? "node" : "layer";
  const clauses = [verdictOf(findings, unit), ...weightClauses(others), ...coverageOf(findings, unit)];
  const blame = doubts.length > 0 ? [] : blameSentences(findings, unit);
  return [...doubts, ...outputSentences(findings), `${clauses.join("; ")}.`, ...blame].join(" ");
}
