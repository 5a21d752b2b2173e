// Sets a scene's run against its reference, the same way for the page and the command.

import { compare, readCompared } from "../api/compare/compare.js";
import { renameByPlace } from "../api/compare/places.js";
import { readReference } from "../api/compare/reference.js";
import { inputsForSecond } from "../api/compare/second-model.js";
import type { ComparedTensors, CompareOptions, Comparison, ComparisonRow, Reference } from "../api/compare/types.js";
import { RelayScopeError } from "../api/errors.js";
import type { Scene, SceneFile, SceneReference } from "../api/scene.js";
import type { Controls } from "../api/slices.js";
import { Trace } from "../api/trace.js";
import type { SceneFileReader } from "./bound.js";
import { type Bound, companionsFor, wantsCompanions } from "./companions.js";
import { bindScene, secondSceneOf } from "./files.js";
import { describeMisfit, unsettledMisfits } from "./misfits.js";
import type { SceneRun } from "./runner.js";

/** It lasts until the comparer's next comparison, and as long as the run does. */
export interface SceneComparison extends Comparison {
  /** What was assumed of a second model, and the files that were left out. */
  warnings: string[];
  tensorsOf(row: ComparisonRow): ComparedTensors;
}

type ComparedRun = Bound & Pick<SceneRun, "trace" | "original" | "source"> & Partial<Pick<SceneRun, "companions">>;

interface OtherSide {
  other: Trace | Reference;
  warnings: string[];
}

export class SceneComparer {
  readonly #readFile: SceneFileReader;
  #latest: (OtherSide & { key: string; trace: Trace | undefined }) | undefined;

  constructor(readFile: SceneFileReader) {
    this.#readFile = readFile;
  }

  /** One comparison at a time. The other side is kept while only the options change. */
  async compare(
    scene: Scene,
    run: ComparedRun,
    { nodes, ...controls }: Controls & Pick<CompareOptions, "nodes"> = {},
  ): Promise<SceneComparison> {
    if (!scene.reference) throw new RelayScopeError("argument", "the scene has no reference to compare with");
    const { model, tvm, files, ...options } = scene.reference;
    const identify = ({ name, sha256 }: SceneFile) => [name, sha256];
    const key = JSON.stringify([typeof model === "object" ? identify(model) : model, tvm, files.map(identify)]);
    // A model is run on this run's inputs, whereas files stay as they are.
    const trace = model === undefined && files.length > 0 ? undefined : run.trace;
    if (this.#latest?.key !== key || this.#latest.trace !== trace) {
      this.dispose();
      this.#latest = { ...(await this.#open(scene, scene.reference, run, controls)), key, trace };
    }
    const { other, warnings } = this.#latest;
    const rename = { ...(other instanceof Trace ? {} : renameByPlace(other, run.model)), ...options.rename };
    const generated = [...(run.source?.trace.generated ?? []), ...Object.keys(run.companions?.inputs ?? {})];
    const comparison = await compare(run.trace, other, { ...options, rename, nodes, generated, ...controls });
    return { ...comparison, warnings, tensorsOf: (row) => readCompared(run.trace, other, row) };
  }

  dispose(): void {
    if (this.#latest?.other instanceof Trace) this.#latest.other.dispose();
    this.#latest = undefined;
  }

  async #open(scene: Scene, reference: SceneReference, run: ComparedRun, controls: Controls): Promise<OtherSide> {
    const { model, files } = reference;
    if (model !== undefined) {
      const second = { ...secondSceneOf(scene, model, reference), generate: [] };
      return this.#runSecond(second, run, wantsCompanions(scene, run), controls);
    }
    if (files.length === 0) {
      const until = scene.until.length > 0 && !run.source ? scene.until : undefined;
      const options = { fill: scene.seed, allowUnused: true, kernels: "reference", until, ...controls } as const;
      const written = (run.source ?? run).model;
      const inputs = { ...companionsFor(scene, { ...run, model: written }).inputs, ...scene.inputs };
      return { other: await written.run(inputs, options), warnings: [] };
    }
    const read = async (file: SceneFile) => [file.name, file.bytes ?? (await this.#readFile(file))] as const;
    const other = await readReference(Object.fromEntries(await Promise.all(files.map(read))));
    const ignored = other.kind === "files" ? other.ignored : [];
    const choices = (other.kind === "files" && other.warnings) || [];
    return { other, warnings: [...ignored.map((name) => `${name} holds no tensors, and was left out`), ...choices] };
  }

  async #runSecond(second: Scene, run: ComparedRun, hasTokenIds: boolean, controls: Controls): Promise<OtherSide> {
    const bound = await bindScene(second, this.#readFile);
    const { model, problems, misfits } = bound;
    try {
      // It would take the first model's value, and so seem to agree.
      const unsettled = unsettledMisfits(second, bound);
      if (unsettled.length > 0)
        throw new RelayScopeError("binding", `for the second model, ${unsettled.map(describeMisfit)[0]}`);
      const first = run.source ?? { model: run.model, trace: run.original ?? run.trace };
      const { inputs, warnings } = inputsForSecond(first.model, first.trace, model, { companions: hasTokenIds });
      const other = await model.run(inputs, { fill: second.seed, ...controls });
      warnings.push(...misfits.map(describeMisfit));
      warnings.push(...problems.map(({ file, message }) => `${file} is not used: ${message}`));
      return { other, warnings };
    } finally {
      model.dispose();
    }
  }
}
