// Runs scenes, the same way for the page and the command.

import type { Companions } from "../api/binding/companions.js";
import { sizeOf } from "../api/dtypes.js";
import { RelayScopeError } from "../api/errors.js";
import type { Model, Stage } from "../api/model.js";
import type { RunOptions } from "../api/run.js";
import type { Scene, SceneEdit, SceneFile } from "../api/scene.js";
import type { Controls } from "../api/slices.js";
import type { Trace } from "../api/trace.js";
import type { NodeInfo, Tensor, Value } from "../api/types.js";
import type { BoundScene, Misfit, SceneFileReader } from "./bound.js";
import { companionsFor } from "./companions.js";
import { bindScene } from "./files.js";
import { describeMisfit, lackError, runnablePart, unsettledMisfits } from "./misfits.js";
import { indexOfStage, ScenePipelines } from "./stages.js";

/** The model and the traces are the runner's, and last until its next run has succeeded. */
export interface SceneRun extends BoundScene {
  trace: Trace;
  /** The same run without the edits, if there are any. */
  original: Trace | undefined;
  /** When `model` is a later stage: the model as it was written, and its run on the same values. */
  source: { model: Model; trace: Trace } | undefined;
  /** The scene's pipeline, which is run when first asked for. */
  stages(): Stage[];
  /** What was made to go with the token ids. */
  companions: Companions;
  /** After a run with `partly` that left nodes out: why it did. The traces' outputs are then not the model's. */
  unfinished: RelayScopeError | undefined;
  warnings: string[];
}

export interface SceneRunOptions extends Controls {
  /** Runs what it can of a scene that needs the parameter of a misfit, which is otherwise an error. */
  partly?: boolean;
}

/** Equal for scenes whose models are loaded and bound alike. */
function bindingKey({ model, module, tvm, files, rename }: Scene): string {
  const identify = ({ name, sha256, parameter, convert }: SceneFile) => [name, sha256, parameter, convert];
  return JSON.stringify([
    typeof model === "string" ? model : identify(model),
    module,
    tvm,
    files.map(identify),
    rename,
  ]);
}

function zeroed(value: Value, { node, axis, index }: SceneEdit & { kind: "zero" }): Tensor {
  if (Array.isArray(value) || !(index >= 0 && index < value.shape[axis])) {
    throw new RelayScopeError("argument", `${node} has no position ${index} on axis ${axis} to zero`);
  }
  const bytes = new Uint8Array(value.data.buffer);
  const stretch = sizeOf(value.shape.slice(axis + 1)) * value.data.BYTES_PER_ELEMENT;
  for (let start = index * stretch; start < bytes.length; start += stretch * value.shape[axis])
    bytes.fill(0, start, start + stretch);
  return value;
}

/** Upstream ones first, since each sees those before it. An edit of a node that is gone, or is not run, is left out. */
function applicableEdits(model: Model, original: Trace, edits: SceneEdit[], warnings: string[]): SceneEdit[] {
  const positions = new Map(
    model.nodes.flatMap(({ name, aliases, index }) => [name, ...aliases].map((known) => [known, index])),
  );
  const isRun = ({ node }: SceneEdit) => {
    try {
      return Boolean(original.stats(node));
    } catch (error) {
      if (!(error instanceof RelayScopeError)) throw error;
      warnings.push(`the edit of ${node} was left out: ${error.reason}`);
      return false;
    }
  };
  return edits.filter(isRun).sort((a, b) => (positions.get(a.node) ?? -1) - (positions.get(b.node) ?? -1));
}

/** A run leaves out what only a replaced node depends on, so a run with edits asks for all that the original had. */
function extentOf({ until, edits }: Scene, { nodes }: Model, original?: Trace): Pick<RunOptions, "keep" | "until"> {
  if (!original) return until.length > 0 ? { until } : {};
  const ran = new Set(original.names);
  if (until.length > 0) {
    const isEdited = ({ name, aliases }: NodeInfo) => edits.some(({ node }) => node === name || aliases.includes(node));
    const edited = nodes.filter((node) => node.parent === null && ran.has(node.name) && isEdited(node));
    return { until: [...new Set([...until, ...edited.flatMap((node) => node.inputs)])] };
  }
  // An edit may turn the run into a branch that the original did not take. A parent comes after what lies in it.
  const reachable = new Set(ran);
  for (const { name, parent } of nodes.toReversed()) {
    if (parent !== null && (parent.startsWith("@") || reachable.has(parent))) reachable.add(name);
  }
  return { keep: [...reachable, ...original.generated] };
}

/** Adds each trace that it keeps to `traces`, the unedited one first. */
async function runWithEdits(model: Model, scene: Scene, controls: Controls, traces: Trace[]) {
  const set = new Map<string, Tensor>();
  const runOnce = async () => {
    // A parameter that is set takes the place of an input for it.
    const inputs = Object.fromEntries(Object.entries(scene.inputs).filter(([name]) => !set.has(name)));
    const extent = extentOf(scene, model, traces[0]);
    const options = { fill: scene.seed, ...extent, set: Object.fromEntries(set), reuse: traces.at(-1), ...controls };
    traces.push(await model.run(inputs, { ...options, allowUnused: true }));
    if (traces.length > 2) traces.splice(1, 1)[0].dispose();
    return traces[traces.length - 1];
  };
  let trace = await runOnce();
  const warnings = [...model.warnings, ...trace.warnings];
  for (const edit of applicableEdits(model, trace, scene.edits, warnings)) {
    set.set(edit.node, edit.kind === "replace" ? edit.tensor : zeroed(trace.get<Value>(edit.node), edit));
    trace = await runOnce();
  }
  return { trace, original: traces.length > 1 ? traces[0] : undefined, warnings };
}

/** A generated value suits its role, which a pass may hide, so a later stage takes the values that the source had. */
async function runSource(model: Model, { inputs, seed, until }: Scene, lacking: Set<string>, controls: Controls) {
  const parameters = model.inputs.map(({ name }) => name).filter((name) => !lacking.has(name));
  const known = parameters.length > 0 || lacking.size === 0 ? parameters : Object.keys(model.params).slice(0, 1);
  const extent = until.length > 0 && known.length > 0 ? { until: known } : {};
  return model.run(inputs, { fill: seed, allowUnused: true, ...extent, ...controls });
}

/** Those that nothing else tells the user of. */
function misfitWarnings({ misfits, problems }: BoundScene, explained: Misfit[]): string[] {
  const refused = new Set(problems.map(({ file }) => file));
  return misfits.filter((misfit) => !refused.has(misfit.file) && !explained.includes(misfit)).map(describeMisfit);
}

export class SceneRunner {
  readonly #readFile: SceneFileReader;
  #latest: { key: string; pipelines: ScenePipelines; traces: Trace[] } | undefined;
  #tried: { key: string; bound: BoundScene } | undefined;

  constructor(readFile: SceneFileReader) {
    this.#readFile = readFile;
  }

  /** What a run of the scene would bind. If it is the next to be run, its files are not read again. */
  async tryBinding(scene: Scene, readFile = this.#readFile): Promise<Omit<BoundScene, "model">> {
    this.#takeTried();
    const bound = await bindScene(scene, readFile);
    // Another trial may have ended meanwhile.
    this.#takeTried();
    this.#tried = { key: bindingKey(scene), bound };
    const { model: _, ...bindings } = bound;
    return bindings;
  }

  /** One run at a time. The bound model is kept while the scene's model and files stay the same. */
  async run(scene: Scene, { signal, onProgress, partly }: SceneRunOptions = {}): Promise<SceneRun> {
    const key = bindingKey(scene);
    const earlier = this.#latest;
    const isKept = earlier?.key === key;
    const tried = this.#takeTried(isKept ? undefined : key);
    const pipelines = isKept
      ? earlier.pipelines
      : new ScenePipelines(tried ?? (await bindScene(scene, this.#readFile)));
    const { bound } = pipelines;
    const stages = () => pipelines.stages(scene);
    const traces: Trace[] = [];
    let source: SceneRun["source"];
    try {
      const isDerived = scene.stage !== undefined && scene.stage.pass !== "source";
      const { model } = isDerived ? stages()[indexOfStage(stages(), scene.stage)] : bound;
      const unsettled = unsettledMisfits(scene, bound);
      const lacking = new Set(unsettled.map(({ parameter }) => parameter));
      const part = runnablePart(model, scene.until, lacking);
      const unfinished = part && lackError(unsettled);
      if (unfinished && (!partly || part.length === 0)) throw unfinished;
      const companions = companionsFor(scene, bound, [...lacking]);
      const given = { ...scene, inputs: { ...companions.inputs, ...scene.inputs }, until: part ?? scene.until };
      if (isDerived) source = { model: bound.model, trace: await runSource(bound.model, given, lacking, { signal }) };
      const inputs = { ...source?.trace.toRecord(source.trace.generated), ...given.inputs };
      const run = await runWithEdits(model, { ...given, inputs }, { signal, onProgress }, traces);
      // A branch that only returns a parameter has no node that shows it.
      const generated = [...traces, source?.trace].flatMap((trace) => trace?.generated ?? []);
      if (generated.some((name) => lacking.has(name))) throw lackError(unsettled);
      const notes = [...companions.warnings, ...misfitWarnings(bound, unfinished ? unsettled : [])];
      const warnings = [...new Set([...notes, ...run.warnings, ...(source?.trace.warnings ?? [])])];
      this.#release(earlier?.pipelines !== pipelines);
      pipelines.release(scene);
      this.#latest = { key, pipelines, traces: source ? [...traces, source.trace] : traces };
      return { ...bound, ...run, model, source, stages, companions, unfinished, warnings };
    } catch (error) {
      for (const trace of [...traces, source?.trace]) trace?.dispose();
      if (earlier?.pipelines !== pipelines) releaseModels(pipelines);
      throw error;
    }
  }

  dispose(): void {
    this.#release(true);
    this.#latest = undefined;
    this.#takeTried();
  }

  /** The model of the last trial, if it has that key. Otherwise it is disposed of. */
  #takeTried(key?: string): BoundScene | undefined {
    const tried = this.#tried;
    this.#tried = undefined;
    if (tried?.key === key) return tried?.bound;
    tried?.bound.model.dispose();
    return undefined;
  }

  #release(modelsToo: boolean): void {
    for (const trace of this.#latest?.traces ?? []) trace.dispose();
    if (modelsToo && this.#latest) releaseModels(this.#latest.pipelines);
  }
}

function releaseModels(pipelines: ScenePipelines): void {
  pipelines.release();
  pipelines.bound.model.dispose();
}
