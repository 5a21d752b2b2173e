// Sets a trace against another, against tensors or against a dump.

import {
  checkFlag,
  checkInteger,
  checkOptions,
  checkString,
  checkTolerance,
  describe,
  entriesOf,
  isRecord,
  listOf,
  refuse,
} from "../checks.js";
import { checkControls, inSlices } from "../slices.js";
import { isBinarySource } from "../sources.js";
import { readTensors } from "../tensor-files.js";
import { Trace } from "../trace.js";
import type { BinarySource, Tensor, TensorRecord } from "../types.js";
import type { NativeCompareOptions, NativeResult, NativeRow } from "./native.js";
import { isReference, nativeOtherOf, type Other } from "./other.js";
import { premisesOf } from "./premises.js";
import { ranked } from "./ranking.js";
import { summaryOf } from "./summary.js";
import type { ComparedTensors, CompareOptions, Comparison, ComparisonRow, ErrorMeasures, Reference } from "./types.js";

/** What a trace can be set against. A `BinarySource` is one file of named tensors. */
export type Comparand = Trace | TensorRecord | Reference | BinarySource;

const OPTIONS = [
  "rtol",
  "atol",
  "steps",
  "rename",
  "layout",
  "isolate",
  "nodes",
  "generated",
  "signal",
  "onProgress",
] as const;
const LAYOUT = /^N(?=[A-Z]*C)(?:C?W|WC|C?HW|HWC|C?DHW|DHWC)(?:[1-9]\d{0,5}c)?$/;

function nativeOptionsOf(options: CompareOptions, other: Comparand): NativeCompareOptions {
  checkOptions(options, OPTIONS, "compare");
  checkControls(options);
  const { rtol, atol, steps, rename, layout, isolate = false, nodes = false } = options;
  checkFlag(isolate, "isolate");
  checkFlag(nodes, "nodes");
  if (layout !== undefined && !LAYOUT.test(checkString(layout, "layout")))
    refuse(`layout must be such as "NHWC", "NCHW" or "NCHW4c", but is ${describe(layout)}`);
  if (layout !== undefined && (other instanceof Trace || (isReference(other) && other.kind === "dump")))
    refuse("layout is for files of tensors; a trace or a dump has its own");
  return {
    rtol: rtol === undefined ? undefined : checkTolerance(rtol, "rtol"),
    atol: atol === undefined ? undefined : checkTolerance(atol, "atol"),
    steps: steps === undefined ? undefined : checkInteger(steps, 0, "steps"),
    rename: entriesOf(rename, "rename").map(([key, name]) => [key, checkString(name, `rename's ${describe(key)}`)]),
    layout,
    isolate,
    nodes,
    arePaths: isReference(other),
  };
}

function checkTrace(trace: unknown, call: string): Trace {
  if (trace instanceof Trace) return trace;
  return refuse(`${call} takes a trace first, as model.run() gives one, but is given ${describe(trace)}`);
}

function unmeasured(): ErrorMeasures {
  const none = Number.NaN;
  const errors = { maxAbs: none, maxAbsAt: [], maxRel: none, maxRelAt: [], cosine: none, snr: none, share: 1 };
  const counts = { size: 0, outside: 0, rounded: 0, nonFinite: 0 };
  return {
    ...errors,
    ...counts,
    worst: { at: [], ours: none, theirs: none },
    rtol: 0,
    atol: 0,
    inSteps: false,
    agrees: false,
  };
}

function rowOf({ name, op, ok, verdict, total, ...rest }: NativeRow): ComparisonRow {
  return { name, op, ok, verdict, ...(total ?? unmeasured()), ...rest };
}

function findingsOf(native: NativeResult): Omit<Comparison, "summary"> {
  const { outputs, missingOutputs, parameters, nodes, layers, unmatched } = native;
  const rows = native.rows.map(rowOf);
  return {
    first: rows.find((row) => !row.ok)?.name ?? null,
    rows,
    outputs: outputs.map(rowOf),
    missingOutputs,
    ranking: ranked(rows).map(({ name }) => name),
    unmatched: unmatched.map(({ key }) => key),
    reasons: Object.fromEntries(unmatched.map(({ key, reason }) => [key, reason])),
    unknown: unmatched.flatMap(({ key, unknown }) => (unknown ? [key] : [])),
    auxiliary: unmatched.flatMap(({ key, auxiliary }) => (auxiliary ? [key] : [])),
    ambiguous: unmatched.flatMap(({ key, candidates }) => (candidates.length > 0 ? [{ key, candidates }] : [])),
    parameters: parameters.map(rowOf),
    nodes,
    layers,
  };
}

/** Finds the first layer at which a trace and the other side differ by more than rounding. It fails if nothing matches. */
export async function compare(trace: Trace, other: Comparand, options: CompareOptions = {}): Promise<Comparison> {
  const { owned } = checkTrace(trace, "compare");
  const { engine } = owned;
  const settings = nativeOptionsOf(options, other);
  const generated = listOf(options.generated).map((name) => checkString(name, "each name in generated"));
  const theirs = isBinarySource(other) ? await readTensors(other) : other;
  const comparison = engine.holding((hold) => {
    const record = hold(new engine.native.Record());
    return engine.take(
      engine.native.beginComparison(owned.handle, record, nativeOtherOf(engine, record, theirs), settings),
    );
  });
  try {
    const advance = () => engine.take(comparison.advance());
    await inSlices("comparison", advance, () => engine.take(comparison.progress()), options);
    const findings = findingsOf(engine.take(comparison.result()));
    const premises = premisesOf({
      ours: trace,
      theirs: theirs instanceof Trace ? theirs : undefined,
      premises: engine.take(comparison.premises()),
      differing: findings.parameters,
      generated,
    });
    return { ...findings, summary: summaryOf(findings, premises) };
  } finally {
    comparison.delete();
  }
}

/** The two tensors of a row as they were compared, and their difference. It fails for a row whose shapes do not fit. */
export function readCompared(
  trace: Trace,
  other: Other,
  row: Pick<ComparisonRow, "node" | "key" | "reading">,
): ComparedTensors {
  const { engine, handle } = checkTrace(trace, "readCompared").owned;
  if (!isRecord(row?.reading) || !Number.isInteger(row.reading.ourLeaf) || !Number.isInteger(row.reading.theirLeaf))
    refuse(`readCompared takes one of a comparison's rows, but is given ${describe(row)}`);
  return engine.holding((hold) => {
    const record = hold(new engine.native.Record());
    const native = nativeOtherOf(engine, record, other, checkString(row.key, "the row's key"));
    const [ours, theirs, difference] = engine.takeValue(
      engine.native.comparedTensors(handle, record, native, row),
    ) as Tensor[];
    return { ours, theirs, difference } as ComparedTensors;
  });
}
