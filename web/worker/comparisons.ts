// The worker's side of a comparison: the latest one, its tensors, and reproducers that show it.
import {
  type AnalysisControls,
  type ComparisonRow,
  type Reproducer,
  type Scene,
  SceneComparer,
  type SceneComparison,
  type SceneFileReader,
  type SceneReference,
  type SceneRun,
  sha256Of,
  writeTensors,
} from "relayscope";
import type { CheckRequest, CheckResult, ComparisonResult, CutReproducer, ReproducerFormat } from "../protocol.js";
import { checkEngine, PROVIDERS } from "./engine-check.js";
import type { Controls } from "./jobs.js";
import type { ShownRun } from "./shown-model.js";

export class Comparisons {
  private readonly comparer: SceneComparer;
  private controller = new AbortController();
  private queue: Promise<unknown> = Promise.resolve();
  private latest: { run: SceneRun; reference: SceneReference | CheckRequest; comparison: SceneComparison } | undefined;

  constructor(readFile: SceneFileReader) {
    this.comparer = new SceneComparer(readFile);
  }

  /** Takes the place of any that is under way. */
  compare(
    scene: Scene,
    run: SceneRun,
    reference: SceneReference | undefined,
    nodes: boolean,
  ): Promise<ComparisonResult | undefined> {
    this.controller.abort();
    this.controller = new AbortController();
    const { signal } = this.controller;
    const work = async () => {
      this.latest = undefined;
      if (!reference) return void this.comparer.dispose();
      signal.throwIfAborted();
      const comparison = await this.comparer.compare({ ...scene, reference }, run, { signal, nodes });
      this.latest = { run, reference, comparison };
      const { tensorsOf: _, ...result } = comparison;
      return result;
    };
    const result = this.queue.then(work, work);
    this.queue = result;
    return result;
  }

  /** Compares with onnxruntime-web in place of a reference. */
  async check(run: ShownRun, request: CheckRequest, controls: Controls): Promise<CheckResult> {
    const comparison = await checkEngine(run, request, controls);
    controls.signal.throwIfAborted();
    this.latest = { run, reference: request, comparison };
    const { tensorsOf: _, ...result } = comparison;
    return result;
  }

  forgetCheck(): void {
    if (this.latest && "backend" in this.latest.reference) this.latest = undefined;
  }

  dispose(): void {
    this.comparer.dispose();
  }

  tensorsOf(run: SceneRun, row: ComparisonRow) {
    const { ours, theirs, difference } = this.find(run).comparison.tensorsOf(row);
    return [ours, theirs, difference];
  }

  /** All the nodes that the row answers for, with the other side's tensor to be compared with again. */
  async reproduce(
    run: SceneRun,
    row: ComparisonRow,
    options: AnalysisControls & { format: ReproducerFormat },
  ): Promise<CutReproducer> {
    const { comparison, reference } = this.find(run);
    const covered = new Set(row.coveredNodes);
    const nodes = run.model.nodes.filter(({ name }) => covered.has(name));
    const isSlice = nodes.length > 1 && nodes.every(({ parent }) => parent === null);
    const from = isSlice
      ? [...new Set(nodes.flatMap(({ inputs }) => inputs))].filter((name) => !covered.has(name))
      : [];
    const bytes = writeTensors({ [`output${row.field}`]: comparison.tensorsOf(row).theirs }, "npz");
    const provider = "backend" in reference ? PROVIDERS[reference.backend] : undefined;
    const cut = filesAndScene(await run.trace.reproducer(row.node, { from, nodes: true, provider, ...options }));
    const file = { name: "reference.npz", size: bytes.length, sha256: await sha256Of(bytes), bytes };
    const { rtol, atol, steps } = reference;
    return {
      files: { ...cut.files, [file.name]: bytes },
      scene: { ...cut.scene, reference: { files: [file], rename: {}, rtol, atol, steps }, view: { drawer: "compare" } },
    };
  }

  private find(run: SceneRun) {
    if (this.latest?.run !== run) throw new Error("This run has not been compared.");
    return this.latest;
  }
}

export const filesAndScene = ({ files, scene }: Reproducer): CutReproducer => ({ files, scene });
