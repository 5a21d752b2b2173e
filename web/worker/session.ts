// Runs scenes with the library, and holds the latest run for the page to look into.
import {
  type BoundScene,
  bindScene,
  type ComparisonRow,
  checkFingerprint,
  type Fingerprint,
  filesOf,
  fingerprintOf,
  listModules,
  type ReadTensorOptions,
  RelayScopeError,
  readTensor,
  type Scene,
  type SceneFile,
  type SceneReference,
  type SceneRun,
  SceneRunner,
  type Tensor,
  type UsedPartOptions,
  usedPart,
  type Value,
  writeTensor,
  writeZip,
} from "relayscope";
import type { SceneRequest } from "../arrivals/calls.js";
import type { ArchiveVersion, Item } from "../panels.js";
import type { CheckRequest, Progress, ReproducerFormat, RunOutcome, RunResult } from "../protocol.js";
import { archiveOf } from "./archives.js";
import { contentsOf, readBlob } from "./blobs.js";
import { Comparisons, filesAndScene } from "./comparisons.js";
import { reduceOnEngine } from "./engine-check.js";
import { identify } from "./file-kinds.js";
import { listItems } from "./items.js";
import { Jobs } from "./jobs.js";
import { kernelOf } from "./kernels.js";
import { writeShownModel } from "./onnx.js";
import { describeLineage, describePipeline } from "./pipeline.js";
import { type Choice, Precisions, type StudyRequest } from "./precision.js";
import { isFatal, problemOf } from "./problems.js";
import { contextOf, describeTensor, describeValue } from "./readings.js";
import { summariseSome } from "./summaries.js";
import { externalData, referenceInputs, survey } from "./survey.js";

/** What the page may call. Each takes one argument. */
export type Calls = Omit<Session, "dispose">;

/** `run` is the number that the page gave a run. */
type OfRun<More = unknown> = { run: number } & More;
type Subject<More = unknown> = OfRun<{ name: string } & More>;
/** `job` is the number that the page gave an analysis. */
type Job<More> = OfRun<{ job: number } & More>;

/** After these, loading the model again to list its nodes would fail too, or is not wanted. */
const hopeless = ["syntax", "file", "memory", "cancelled", "engine"];
const progressPause = 50;

export class Session {
  private files = new Map<string, Blob>();
  private readonly runner = new SceneRunner((file) => this.readFile(file));
  private referenceFiles = new Map<string, Blob>();
  private readonly comparisons = new Comparisons((file) => this.readFile(file, this.referenceFiles));
  private readonly precisions = new Precisions();
  private controller = new AbortController();
  private readonly jobs = new Jobs((progress, job) => this.report(progress, job));
  private latest: (SceneRun & { id: number; scene: Scene; items: Item[] }) | undefined;

  readonly identify = identify;
  readonly externalData = externalData;
  readonly survey = survey;
  readonly referenceInputs = referenceInputs;

  constructor(private readonly report: (progress: Progress, job?: number) => void) {}

  async run({ run, scene, files }: OfRun<SceneRequest>): Promise<RunOutcome> {
    this.files = files;
    this.controller = new AbortController();
    this.jobs.cancelAll();
    // Whatever is wrong with the text, the run will say so.
    const modules = typeof scene.model === "string" ? await listModules(scene.model).catch(() => []) : [];
    try {
      return { modules, ...(await this.runScene(run, scene)) };
    } catch (error) {
      if (isFatal(error)) throw error;
      const mayLoad = error instanceof RelayScopeError && !hopeless.includes(error.code);
      return { modules, problem: problemOf(error), result: mayLoad ? await this.outline(scene) : undefined };
    }
  }

  /** Loads and binds, and runs nothing. A model that does not load has no items. */
  async list({ scene, files }: SceneRequest) {
    this.files = files;
    return (await this.outline(scene))?.items ?? [];
  }

  /** What the files would bind. It leaves the latest run as it is. */
  async bind({ scene, files }: SceneRequest) {
    return this.runner.tryBinding(scene, (file) => this.readFile(file, files));
  }

  /** No call may be under way. */
  dispose(): void {
    this.comparisons.dispose();
    this.precisions.dispose();
    this.runner.dispose();
  }

  /** Ends the run and the analyses that are under way at their next nodes. */
  abort(_nothing?: null): void {
    this.controller.abort();
    this.jobs.cancelAll();
  }

  cancel(job: number): void {
    this.jobs.cancel(job);
  }

  /** Of as many items as take a few milliseconds, so that other calls never wait long. */
  summarise({ run, from }: OfRun<{ from: number }>) {
    const found = this.find(run);
    return summariseSome(found, found.items, from);
  }

  pipeline({ run }: OfRun) {
    const found = this.find(run);
    return describePipeline(found, found.scene);
  }

  /** The one that does a node's work. */
  kernel({ run, name }: Subject) {
    return kernelOf(this.find(run), name);
  }

  lineage({ run, name }: Subject) {
    return describeLineage(this.find(run), name);
  }

  value({ run, name }: Subject) {
    return this.find(run).trace.get<Value>(name);
  }

  stats({ run, name }: Subject) {
    return this.find(run).trace.stats(name);
  }

  described({ run, name }: Subject) {
    const { trace } = this.find(run);
    return describeValue(trace.get<Value>(name), trace, name);
  }

  context({ run, name, hasHistory }: Subject<{ hasHistory: boolean }>) {
    return contextOf(this.find(run), name, hasHistory);
  }

  operands({ run, name }: Subject) {
    return this.find(run)
      .trace.operands<Value>(name)
      .map((operand) => describeValue(operand));
  }

  terms({ run, name, index }: Subject<{ index: number[] }>) {
    return this.find(run).trace.terms(name, index);
  }

  fingerprint({ run, include }: OfRun<{ include: string[] }>) {
    return fingerprintOf(this.find(run).trace, { include });
  }

  checkFingerprint({ run, fingerprint }: OfRun<{ fingerprint: Fingerprint }>) {
    return checkFingerprint(this.find(run).trace, fingerprint);
  }

  /** `run` is the scene's, if it succeeded. The files that are not among `files` are taken to be missing. */
  async usedPart({
    run,
    scene,
    files,
    ...options
  }: Partial<OfRun> & SceneRequest & Pick<UsedPartOptions, "comparison" | "largest">) {
    const missing = filesOf(scene).flatMap(({ sha256 }) => (files.has(sha256) ? [] : sha256));
    const found = run === undefined ? undefined : this.find(run);
    return usedPart(scene, (file) => this.readFile(file, files), { ...options, run: found, missing });
  }

  /** Without a reference, it frees the last one. */
  compare({
    run,
    reference,
    nodes,
    files,
  }: OfRun<{ reference?: SceneReference; nodes: boolean; files: Map<string, Blob> }>) {
    const found = this.find(run);
    this.referenceFiles = files;
    return this.comparisons.compare(found.scene, found, reference, nodes);
  }

  checkEngine({ run, job, request }: Job<{ request: CheckRequest }>) {
    return this.jobs.carryOut(job, (controls) => this.comparisons.check(this.find(run), request, controls));
  }

  reduceOnEngine({ run, job, request }: Job<{ request: CheckRequest }>) {
    return this.jobs.carryOut(job, (controls) => reduceOnEngine(this.find(run), request, controls));
  }

  forgetCheck(_nothing?: null): void {
    this.comparisons.forgetCheck();
  }

  /** Ours, theirs and the difference. */
  comparedTensors({ run, row }: OfRun<{ row: ComparisonRow }>) {
    const found = this.find(run);
    return this.comparisons
      .tensorsOf(found, row)
      .map((tensor) => describeTensor(tensor, found.trace, row.node + row.field));
  }

  health({ run, job, nodes }: Job<{ nodes: boolean }>) {
    return this.jobs.carryOut(job, async (controls) => ({
      nonFinite: await this.find(run).trace.explainNonFinite({ nodes, ...controls }),
      health: await this.find(run).trace.health({ nodes, ...controls }),
    }));
  }

  /** An edited run repeats only part of the work, so this is of the whole one. */
  profile({ run, job, nodes }: Job<{ nodes: boolean }>) {
    const { original, trace } = this.find(run);
    return this.jobs.carryOut(job, (controls) => (original ?? trace).profile({ nodes, ...controls }));
  }

  reproduce({
    run,
    job,
    name,
    ...options
  }: Job<{ name: string; round?: number; nodes: boolean; format?: ReproducerFormat }>) {
    const { trace } = this.find(run);
    return this.jobs.carryOut(job, async (controls) =>
      filesAndScene(await trace.reproducer(name, { ...options, ...controls })),
    );
  }

  reproduceRow({ run, job, row, format }: Job<{ row: ComparisonRow; format?: ReproducerFormat }>) {
    return this.jobs.carryOut(job, (controls) =>
      this.comparisons.reproduce(this.find(run), row, { format, ...controls }),
    );
  }

  onnx({ run, name, withGenerated }: Subject<{ withGenerated: boolean }>) {
    return writeShownModel(this.find(run), name, withGenerated);
  }

  precision({ run, job, ...request }: Job<StudyRequest>) {
    return this.jobs.carryOut(job, (controls) => this.precisions.analyse(this.find(run), request, controls));
  }

  measurePrecision({ job, ...choice }: Choice & { job: number }) {
    return this.jobs.carryOut(job, (controls) => this.precisions.measure(choice, controls));
  }

  mixedModel({ name, ...choice }: Choice & { name: string }) {
    return this.precisions.write(choice, name);
  }

  forgetPrecision(_nothing: null) {
    return this.precisions.forget();
  }

  write(tensor: Tensor) {
    return writeTensor(tensor);
  }

  zip(files: Record<string, Uint8Array>) {
    return writeZip(files);
  }

  archive({ run, version, nodes }: OfRun<{ version: ArchiveVersion; nodes: boolean }>) {
    const found = this.find(run);
    return archiveOf(found, found.items, version, nodes);
  }

  async parse({ file, ...options }: { file: File } & ReadTensorOptions) {
    const warnings: string[] = [];
    const onWarning = (warning: string) => warnings.push(warning);
    const tensor = await readTensor(await readBlob(file, file.name), { name: file.name, ...options, onWarning });
    return { tensor, warnings };
  }

  private find(run: number) {
    if (this.latest?.id !== run) throw new Error("This run has no values to show.");
    return this.latest;
  }

  private async runScene(id: number, scene: Scene): Promise<Omit<RunOutcome, "modules">> {
    const start = performance.now();
    let reported = start;
    const onProgress = (progress: Progress) => {
      if (performance.now() - reported < progressPause) return;
      reported = performance.now();
      this.report(progress);
    };
    const run = await this.runner.run(scene, { signal: this.controller.signal, onProgress, partly: true });
    const milliseconds = performance.now() - start;
    const result = describe(scene, run, run);
    this.latest = { ...run, id, scene, items: result.items };
    // A small model's statistics come with its items, so that nothing flickers as it is edited.
    const summaries = summariseSome(run, result.items, 0);
    for (const [i, summary] of summaries.entries()) Object.assign(result.items[i], summary);
    const executed = new Set((run.original ?? run.trace).executed);
    const layer = run.model.layers.filter(({ nodes }) => nodes.some((node) => executed.has(node))).length;
    const problem = run.unfinished && problemOf(run.unfinished);
    return {
      result: { ...result, summarised: summaries.length, counts: { node: executed.size, layer }, milliseconds },
      problem,
    };
  }

  /** The nodes and bindings of a scene that does not run, so that the user can give what it lacks or stop before the fault. */
  private async outline(scene: Scene): Promise<RunResult | undefined> {
    const bound = await bindScene(scene, (file) => this.readFile(file)).catch(() => undefined);
    try {
      return bound && describe(scene, bound);
    } finally {
      bound?.model.dispose();
    }
  }

  private async readFile({ name, sha256 }: SceneFile, files = this.files): Promise<Uint8Array | Blob> {
    const blob = files.get(sha256);
    if (!blob) throw new Error(`${name} is missing.`);
    return contentsOf(blob, name, files);
  }
}

function describe(scene: Scene, bound: BoundScene, run?: SceneRun): RunResult {
  const { bindings, unused, problems, misfits, model } = bound;
  const { items, listing } = listItems(scene, bound, run);
  const warnings = run?.warnings ?? model.warnings;
  return {
    items,
    listing,
    bindings,
    unused,
    problems,
    misfits,
    warnings,
    summarised: items.length,
    counts: { node: 0, layer: 0 },
    milliseconds: 0,
  };
}
