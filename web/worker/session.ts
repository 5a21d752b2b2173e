// Runs scenes with the library, and holds the latest run for the page to look into.
import {
  type BoundScene,
  bindScene,
  checkFingerprint,
  filesOf,
  fingerprintOf,
  listModules,
  type Progress,
  RelayScopeError,
  readTensor,
  type Scene,
  type SceneFile,
  type SceneRun,
  SceneRunner,
  usedPart,
  type Value,
  writeTensor,
} from "relayscope";
import type { Item } from "../panels.js";
import type { Calls, RunOutcome, RunRequest, RunResult } from "../protocol.js";
import { archiveOf } from "./archives.js";
import { readBlob } from "./blobs.js";
import { Comparisons, filesAndScene } from "./comparisons.js";
import { identify } from "./file-kinds.js";
import { listItems } from "./items.js";
import { kernelOf } from "./kernels.js";
import { describeLineage, describePipeline } from "./pipeline.js";
import { isFatal, problemOf } from "./problems.js";
import { contextOf, describeTensor, describeValue } from "./readings.js";
import { summariseSome } from "./summaries.js";
import { externalData, referenceInputs, survey } from "./survey.js";

type Input<Name extends keyof Calls> = Parameters<Calls[Name]>[0];

/** After these, loading the model again to list its nodes would fail too, or is not wanted. */
const hopeless = ["syntax", "file", "memory", "cancelled", "engine"];
const progressPause = 50;

export class Session implements Calls {
  private files = new Map<string, Blob>();
  private readonly runner = new SceneRunner((file) => this.readFile(file));
  private referenceFiles = new Map<string, Blob>();
  private readonly comparisons = new Comparisons((file) => this.readFile(file, this.referenceFiles));
  private controller = new AbortController();
  private latest: (SceneRun & { id: number; scene: Scene; items: Item[] }) | undefined;

  readonly identify = identify;
  readonly externalData = externalData;
  readonly survey = survey;
  readonly referenceInputs = referenceInputs;

  constructor(private readonly report: (progress: Progress) => void) {}

  async run({ run, scene, files }: RunRequest): Promise<RunOutcome> {
    this.files = files;
    this.controller = new AbortController();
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

  async list({ scene, files }: Input<"list">) {
    this.files = files;
    return (await this.outline(scene))?.items ?? [];
  }

  async bind({ scene, files }: Input<"bind">) {
    return this.runner.tryBinding(scene, (file) => this.readFile(file, files));
  }

  /** No call may be under way. */
  dispose(): void {
    this.comparisons.dispose();
    this.runner.dispose();
  }

  abort(): void {
    this.controller.abort();
  }

  summarise({ run, from }: Input<"summarise">) {
    const found = this.find(run);
    return summariseSome(found, found.items, from);
  }

  pipeline({ run }: Input<"pipeline">) {
    const found = this.find(run);
    return describePipeline(found, found.scene);
  }

  kernel({ run, name }: Input<"kernel">) {
    return kernelOf(this.find(run), name);
  }

  lineage({ run, name }: Input<"lineage">) {
    return describeLineage(this.find(run), name);
  }

  value({ run, name }: Input<"value">) {
    return this.find(run).trace.get<Value>(name);
  }

  stats({ run, name }: Input<"stats">) {
    return this.find(run).trace.stats(name);
  }

  described({ run, name }: Input<"described">) {
    const { trace } = this.find(run);
    return describeValue(trace.get<Value>(name), trace, name);
  }

  context({ run, name, hasHistory }: Input<"context">) {
    return contextOf(this.find(run), name, hasHistory);
  }

  operands({ run, name }: Input<"operands">) {
    return this.find(run)
      .trace.operands<Value>(name)
      .map((operand) => describeValue(operand));
  }

  terms({ run, name, index }: Input<"terms">) {
    return this.find(run).trace.terms(name, index);
  }

  fingerprint({ run, include }: Input<"fingerprint">) {
    return fingerprintOf(this.find(run).trace, { include });
  }

  checkFingerprint({ run, fingerprint }: Input<"checkFingerprint">) {
    return checkFingerprint(this.find(run).trace, fingerprint);
  }

  async usedPart({ run, scene, files, ...options }: Input<"usedPart">) {
    const missing = filesOf(scene).flatMap(({ sha256 }) => (files.has(sha256) ? [] : sha256));
    const found = run === undefined ? undefined : this.find(run);
    return usedPart(scene, (file) => this.readFile(file, files), { ...options, run: found, missing });
  }

  compare({ run, reference, nodes, files }: Input<"compare">) {
    const found = this.find(run);
    this.referenceFiles = files;
    return this.comparisons.compare(found.scene, found, reference, nodes);
  }

  comparedTensors({ run, row }: Input<"comparedTensors">) {
    const found = this.find(run);
    return this.comparisons
      .tensorsOf(found, row)
      .map((tensor) => describeTensor(tensor, found.trace, row.node + row.field));
  }

  health({ run, nodes }: Input<"health">) {
    const { trace } = this.find(run);
    return { nonFinite: trace.explainNonFinite({ nodes }), health: trace.health({ nodes }) };
  }

  /** An edited run repeats only part of the work, so this is of the whole one. */
  profile({ run, nodes }: Input<"profile">) {
    const { original, trace } = this.find(run);
    return (original ?? trace).profile({ nodes });
  }

  reproduce({ run, name, ...options }: Input<"reproduce">) {
    return filesAndScene(this.find(run).trace.reproducer(name, options));
  }

  reproduceRow({ run, row }: Input<"reproduceRow">) {
    return this.comparisons.reproduce(this.find(run), row);
  }

  write(tensor: Input<"write">) {
    return writeTensor(tensor);
  }

  archive({ run, version, nodes }: Input<"archive">) {
    const found = this.find(run);
    return archiveOf(found, found.items, version, nodes);
  }

  async parse({ file, ...options }: Input<"parse">) {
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

  private async readFile({ name, sha256 }: SceneFile, files = this.files): Promise<Uint8Array> {
    const blob = files.get(sha256);
    if (!blob) throw new Error(`${name} is missing.`);
    return readBlob(blob, name);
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
