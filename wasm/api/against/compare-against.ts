// Compares our run of a model with another engine's: untouched, then with its layers exposed, and then in parts.

import { checkFlag, checkInteger, checkOptions } from "../checks.js";
import { ranked, snrOf } from "../compare/ranking.js";
import { outputSentences, summaryOf } from "../compare/summary.js";
import type { Comparison } from "../compare/types.js";
import { messageOf, RelayScopeError } from "../errors.js";
import type { Model } from "../model.js";
import { checkControls } from "../slices.js";
import type { TensorRecord } from "../types.js";
import { counted, listSome } from "../words.js";
import { type Coverage, coverageOf } from "./coverage.js";
import { EXPOSED_BYTES, Exposure } from "./exposure.js";
import { DISAGREEMENT, sameFailureOf } from "./failures.js";
import { search } from "./search.js";
import { expectedChecks } from "./shrink.js";
import { partOf } from "./steps.js";
import { Subject } from "./subject.js";
import { checkEngine, type Judging, tryUntouched } from "./trial.js";
import type { AgainstOptions, EngineComparison, HiddenFault, OtherEngine } from "./types.js";

const OPTIONS = ["rtol", "atol", "steps", "isolate", "fill", "memory", "bisect", "signal", "onProgress"] as const;
/** Several times what two neighbours take. `reduce` goes on from there. */
const MOST_CHECKS = 64;
/** In decibels, an error of twice the size. */
const CLEARLY_WORSE = 6;

type Report = NonNullable<AgainstOptions["onProgress"]>;

/** If the exposed model's outputs are as far off, and each layer accounts for its share, that is only rounding. */
function vanishes(untouched: Comparison, exposure: Exposure): boolean {
  if (untouched.first === null || exposure.rows.some(({ ok }) => !ok)) return false;
  const exposed = new Map(exposure.whole?.outputs.map((row) => [row.tensor, snrOf(row)]));
  const isWorse = (tensor: string, snr: number) =>
    snr + CLEARLY_WORSE < (exposed.get(tensor) ?? Number.POSITIVE_INFINITY);
  return untouched.outputs.some((row) => !row.ok && isWorse(row.tensor, snrOf(row)));
}

async function bisect(subject: Subject, engine: OtherEngine, judging: Judging, summary: string, report: Report) {
  const start = partOf(subject.liveSteps);
  const hidden: HiddenFault = { layers: [], summary, checks: 0 };
  const total = expectedChecks(start.steps.length);
  report({ stage: "bisecting", done: 0, total });
  const { best, checks } = await search(subject, start, {
    maxChecks: MOST_CHECKS,
    onChecked: (done) => report({ stage: "bisecting", done, total: Math.max(total, done + 1) }),
    async fails(specimen) {
      const message = await sameFailureOf(DISAGREEMENT, engine, specimen, judging);
      hidden.summary = message ?? hidden.summary;
      return message !== null;
    },
  });
  return { ...hidden, layers: subject.layersOf(best), checks };
}

function hiddenSentences(model: Model, { layers }: HiddenFault, { isPartial }: Coverage): string[] {
  const cause = isPartial
    ? "No layer that could be exposed shows the difference."
    : "The difference vanishes when the layers' results are exposed, so it comes of an optimisation such as a fusion.";
  const places = layers.map((name) => model.describe(name));
  return layers.length > 0 ? [cause, `It shows in ${listSome(places, 6)}, cut out and run alone.`] : [cause];
}

function coverageSentences({ rows, unchecked }: Coverage, { device }: OtherEngine): string[] {
  if (unchecked.length === 0) return [];
  const there = device === undefined ? "" : ` on ${device}`;
  if (rows.length === 0) return [`No layer was checked${there}: ${unchecked[0].reason}.`];
  const fallen = unchecked.filter((layer) => layer.device !== null).length;
  const were = unchecked.length === 1 ? "was" : "were";
  const aside = fallen > 0 ? `, of which ${fallen} ran on another device` : "";
  return [`${counted(unchecked.length, "layer")} ${were} not checked${there}${aside}.`];
}

async function compareSubject(subject: Subject, engine: OtherEngine, options: AgainstOptions) {
  const { rtol, atol, steps, isolate, signal, memory = EXPOSED_BYTES, onProgress: report = () => {} } = options;
  const judging = { rtol, atol, steps, signal };
  report({ stage: "untouched", done: 0, total: 1 });
  const untouched = await tryUntouched(engine, subject.whole, judging);
  if ("error" in untouched) {
    const { error } = untouched;
    const reason = `${engine.name} cannot run the model: ${messageOf(error).trim()}`;
    throw new RelayScopeError("engine", reason, { cause: error });
  }
  const exposure = new Exposure(subject, engine, { ...judging, isolate });
  await exposure.run(memory, (done, total) => report({ stage: "exposed", done, total }));
  const coverage = await coverageOf(subject, exposure, engine.device);

  const { rows, unchecked, isPartial } = coverage;
  const fault = rows.find(({ ok }) => !ok);
  let hidden: HiddenFault | null = null;
  if (vanishes(untouched, exposure)) {
    const summary = outputSentences(untouched).join(" ");
    const isSought = options.bisect ?? true;
    hidden = isSought ? await bisect(subject, engine, judging, summary, report) : { layers: [], summary, checks: 0 };
  }
  const explained = untouched.first !== null && !fault && !hidden ? exposure.whole : undefined;
  const findings = {
    ...untouched,
    outputs: (explained ?? untouched).outputs,
    first: hidden ? (hidden.layers.at(0) ?? untouched.first) : (fault?.name ?? null),
    rows,
    ranking: ranked(rows).map(({ name }) => name),
  };
  const verdict = (): string[] => {
    if (hidden) return [...outputSentences(findings), ...hiddenSentences(subject.whole.model, hidden, coverage)];
    return rows.length > 0 ? [summaryOf(findings, { doubts: [], others: [] })] : outputSentences(findings);
  };
  const summary = [`Against ${engine.name}:`, ...verdict(), ...coverageSentences(coverage, engine)].join(" ");
  const status = findings.first !== null ? "differs" : isPartial ? "partial" : "agrees";
  const tensors = { tensors: exposure.tensors, outputTensors: explained ? exposure.tensors : untouched.tensors };
  return { ...findings, summary, engine: engine.name, status, unchecked, hidden, ...tensors } as const;
}

/** Finds the first layer at which another engine differs from us. It fails if the engine cannot run the model. */
export async function compareAgainst(
  model: Model,
  inputs: TensorRecord,
  engine: OtherEngine,
  options: AgainstOptions = {},
): Promise<EngineComparison> {
  checkEngine(engine, "compareAgainst");
  checkOptions(options, OPTIONS, "compareAgainst");
  const { fill, signal, memory, bisect: isSought, onProgress } = options;
  checkControls({ signal, onProgress: onProgress as never });
  if (memory !== undefined) checkInteger(memory, 0, "memory");
  if (isSought !== undefined) checkFlag(isSought, "bisect");
  const subject = await Subject.open("compareAgainst", model, inputs, {
    fill,
    signal,
    onProgress: onProgress && (({ done, total }) => onProgress({ stage: "ours", done, total })),
  });
  try {
    return await compareSubject(subject, engine, options);
  } finally {
    subject.dispose();
  }
}
