// Compares our run of a model with another engine's: untouched, then with its layers exposed, and then in parts.

import { checkFlag, checkInteger, checkOptions } from "../checks.js";
import { ranked, snrOf } from "../compare/ranking.js";
import { agrees, outputSentences, summaryOf } from "../compare/summary.js";
import type { Comparison } from "../compare/types.js";
import { messageOf, RelayScopeError } from "../errors.js";
import type { Model } from "../model.js";
import { checkControls } from "../slices.js";
import type { TensorRecord } from "../types.js";
import { counted, listSome } from "../words.js";
import { type Coverage, coverageOf } from "./coverage.js";
import { EXPOSED_BYTES, Exposure } from "./exposure.js";
import { DISAGREEMENT, sameFailureOf } from "./failures.js";
import { checkPart, search } from "./search.js";
import { expectedChecks } from "./shrink.js";
import { type Part, partOf, stretchesOf } from "./steps.js";
import { type Specimen, Subject } from "./subject.js";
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

/** Looks for layers that differ only when the engine may optimise them together. */
class FusionSearch {
  #checks = 0;

  constructor(
    private readonly subject: Subject,
    private readonly engine: OtherEngine,
    private readonly judging: Judging,
    private readonly report: Report,
    private summary: string,
  ) {}

  /** Where rounding grows through the model, it excuses the outputs, and any fault with them. It cannot in a stretch. */
  async inStretches(): Promise<HiddenFault | null> {
    const stretches = stretchesOf(this.subject.liveSteps);
    for (const [done, part] of stretches.entries()) {
      this.report({ stage: "bisecting", done, total: stretches.length });
      if (await checkPart(this.subject, part, (specimen) => this.#fails(specimen))) return this.within(part);
    }
    return null;
  }

  /** `start` is known to differ. */
  async within(start: Part): Promise<HiddenFault> {
    const total = expectedChecks(start.steps.length);
    this.report({ stage: "bisecting", done: 0, total });
    const { best } = await search(this.subject, start, {
      maxChecks: MOST_CHECKS,
      onChecked: (done) => this.report({ stage: "bisecting", done, total: Math.max(total, done + 1) }),
      fails: (specimen) => this.#fails(specimen),
    });
    return { layers: this.subject.layersOf(best), summary: this.summary, checks: this.#checks };
  }

  async #fails(specimen: Specimen): Promise<boolean> {
    this.#checks++;
    const failure = await sameFailureOf(DISAGREEMENT, this.engine, specimen, this.judging);
    this.summary = failure?.message ?? this.summary;
    return failure !== null;
  }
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
  const isSought = options.bisect ?? true;
  const difference = outputSentences(untouched).join(" ");
  const fusions = new FusionSearch(subject, engine, judging, report, difference);
  if (vanishes(untouched, exposure))
    hidden = isSought
      ? await fusions.within(partOf(subject.liveSteps))
      : { layers: [], summary: difference, checks: 0 };
  else if (isSought && !fault && !untouched.outputs.every(agrees)) hidden = await fusions.inStretches();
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
  checkControls({ signal, onProgress });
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
