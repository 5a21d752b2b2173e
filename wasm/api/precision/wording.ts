// The words of a report on precisions.

import { counted, listSome } from "../words.js";
import type { Mixer } from "./mixer.js";
import type { PrecisionOutcome, PrecisionReport, PrecisionTarget } from "./types.js";

const percent = (share: number) => `${Number((100 * share).toPrecision(3))}%`;

/** JSON's strings are Python's too. What a terminal or an editor would not show as it is becomes an escape. */
export function pythonList(names: readonly string[]): string {
  const escaped = (character: string) => `\\U${(character.codePointAt(0) ?? 0).toString(16).padStart(8, "0")}`;
  return `[${names.map((name) => JSON.stringify(name).replace(/[\p{C}\p{Zl}\p{Zp}]/gu, escaped)).join(", ")}]`;
}

function errorText({ error, nonFinite, topClass }: PrecisionOutcome, inputs: number): string {
  const amount =
    nonFinite > 0
      ? `the outputs break (NaN, infinity or another shape) on ${nonFinite} of ${counted(inputs, "input")}`
      : `the outputs are off by up to ${percent(error)}`;
  return topClass ? `${amount}, and the top class changes in ${topClass.changed} of ${topClass.total}` : amount;
}

type Setting = Pick<PrecisionReport, "target" | "tolerance" | "inputs">;

const keptText = ({ keep, share }: PrecisionOutcome) =>
  `${counted(keep.length, "layer")} in float32 (${percent(share)} of the arithmetic)`;

export function describeOutcome(outcome: PrecisionOutcome, { target, tolerance, inputs }: Setting): string {
  const how = outcome.keep.length === 0 ? `In ${target}` : `With ${keptText(outcome)}`;
  const verdict = `That is ${outcome.isWithinTolerance ? "within" : "outside"} the tolerance of ${percent(tolerance)}.`;
  return `${how}, ${errorText(outcome, inputs)}. ${verdict}`;
}

function priceOf({ sufficient, layers }: Omit<PrecisionReport, "summary">, isStated: boolean): string {
  if (sufficient?.keep.length === switchableIn(layers)) return "Only the whole model in float32 meets it.";
  if (sufficient) return `Meeting it takes ${keptText(sufficient)}, which you get by stating that tolerance.`;
  return isStated
    ? "No set of the layers that can be switched was found to meet it."
    : "No set of up to half of the layers was found to meet it. State that tolerance to have larger ones tried.";
}

const switchableIn = (layers: PrecisionReport["layers"]) => layers.filter(({ unit }) => unit.length > 0).length;

/** `isStated` tells whether the user gave the tolerance. */
export function summaryOf(report: Omit<PrecisionReport, "summary">, isStated: boolean): string {
  const { status, target, inputs, outcomes, layers } = report;
  const after = describeOutcome(outcomes.after, report);
  if (status === "within") return `No layer needs float32. ${after}`;
  const before = `In ${target}, ${errorText(outcomes.before, inputs)}.`;
  const isKept = report.keep.length > 0;
  if (status === "outside") {
    return `${isKept ? `Not mended, but improved. ${before}` : "Not mended."} ${after} ${priceOf(report, isStated)}`;
  }
  const isWhole = report.keep.length === switchableIn(layers);
  return `${isWhole ? "Only the whole model in float32 will do" : "Mended"}. ${before} ${after}`;
}

export function assumptionsOf(target: PrecisionTarget, isConverted: boolean): string[] {
  if (target !== "int8") {
    return [
      `Each converted layer's operands, weights and result are rounded to ${target}, as on a GPU. An engine that fuses layers rounds less often.`,
      `Accumulators are float32: a layer's sums are rounded once, at its end. A GPU that accumulates in ${target} does worse.`,
    ];
  }
  return [
    isConverted
      ? "The scales and zero points are those of the converted model."
      : "Weights have a scale for each channel. Each other tensor has one scale, from its least and greatest value on these inputs, so other inputs may be clipped.",
    "Accumulators are int32 or float32, and do not saturate. Each quantised result is rounded once.",
  ];
}

export function unconvertedNotes(unconverted: Mixer["unconverted"]): string[] {
  const reasons = [...new Set(unconverted.map(({ reason }) => reason))];
  return reasons.map((reason) => {
    const names = unconverted.filter((entry) => entry.reason === reason).map(({ layer }) => layer);
    return `${counted(names.length, "layer")} cannot be switched (${reason}): ${listSome(names, 3)}.`;
  });
}

/** Other inputs may not be so lucky. */
export function overflowWarnings(overflowing: string[], { keep, isWithinTolerance }: PrecisionOutcome): string[] {
  const kept = new Set(keep);
  const names = overflowing.filter((name) => !kept.has(name));
  if (names.length === 0 || !isWithinTolerance) return [];
  return [
    `these layers still meet an infinity or a NaN, which does little harm on these inputs: ${listSome(names, 5)}`,
  ];
}
