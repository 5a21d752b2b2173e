// Passes, one at a time and in TVM's order.

import { type Expr, isExpr } from "../builder/expr.js";
import { checkInteger, checkOptions, checkString, describe, entriesOf, listOf, refuse } from "../checks.js";
import { currentEngine } from "../init.js";
import type { NativeModel } from "../native.js";
import { isOwner, type Owned } from "../owned.js";
import type { PassOutcome } from "./native.js";
import type { CustomPassOf, PassInfo, PassOptions, PipelineOptionsOf, StageOf } from "./types.js";

const HIGHEST_LEVEL = 3;
const BIND_PARAMS = "BindParams";

/** What a pipeline needs of `Model`. */
interface Subject<M> {
  readonly owned: Owned<NativeModel>;
  derive(handle: NativeModel): M;
  withMain(main: Expr): M;
  equals(other: M): boolean;
  dispose(): void;
}

type Result<M> = Pick<StageOf<M>, "model" | "changed">;
interface Step<M> extends Pick<StageOf<M>, "pass" | "summary"> {
  run(model: M): Result<M>;
}

/** In alphabetical order. */
export async function listPasses(): Promise<PassInfo[]> {
  const engine = await currentEngine();
  return engine.take(engine.native.listPasses());
}

function resultOf<M>(source: Subject<M>, outcome: PassOutcome): Result<M> {
  const { model, changed } = source.owned.engine.take(outcome);
  return { model: source.derive(model), changed };
}

/** Each stage has a handle of its own, so that they may be disposed in any order. */
function unchanged<M>(source: Subject<M>): Result<M> {
  const { engine, handle } = source.owned;
  return { model: source.derive(engine.take(engine.native.copyModel(handle))), changed: false };
}

export function applyPass<M>(model: Subject<M>, pass: string, options: PassOptions, level = HIGHEST_LEVEL): Result<M> {
  const { engine, handle } = model.owned;
  const entries = entriesOf(options, `the options of ${checkString(pass, "the name of a pass")}`);
  const given = entries.filter(([, value]) => value !== undefined);
  for (const [name, value] of given) {
    if (listOf(value).some((item) => !["number", "boolean", "string"].includes(typeof item))) {
      refuse(`${pass}: ${name} cannot be ${describe(value)}`);
    }
  }
  if (pass !== BIND_PARAMS) return resultOf(model, engine.native.applyPass(handle, pass, given, level));
  checkOptions(options, ["inputs"], pass);
  return resultOf(model, engine.native.bindParameters(handle, listOf(options.inputs).map(String)));
}

function customStep<M extends Subject<M>>({ name, run, summary = "A pass of your own." }: CustomPassOf<M>): Step<M> {
  if (typeof run !== "function") refuse(`the pass ${name} needs a function as its run, but has ${describe(run)}`);
  return {
    pass: checkString(name, "the name of a pass"),
    summary,
    run(model) {
      const made = run(model);
      const result = isExpr(made) ? model.withMain(made) : made;
      if (result === model) return unchanged(model);
      if (!isOwner(result, "model"))
        refuse(`the pass ${name} must return a model or a function, but returned ${describe(result)}`);
      return { model: result, changed: !result.equals(model) };
    },
  };
}

function customPassOf<M extends Subject<M>>(
  given: string | CustomPassOf<M> | CustomPassOf<M>["run"],
  summaries: Map<string, string>,
): CustomPassOf<M> {
  if (typeof given === "string")
    return { name: given, summary: summaries.get(given), run: (model) => applyPass(model, given, {}).model };
  return typeof given === "function" ? { name: given.name || "custom", run: given } : given;
}

function addCustomPasses<M extends Subject<M>>(
  steps: Step<M>[],
  passes: PipelineOptionsOf<M>["passes"],
  summaries: Map<string, string>,
): void {
  const builtIn = new Set(steps);
  for (const given of listOf(passes)) {
    const pass = customPassOf(given, summaries);
    checkOptions(pass, ["name", "run", "after", "summary"], "a pass");
    const names = steps.map((step) => step.pass);
    let position = pass.after === undefined ? names.lastIndexOf("FuseOps") : names.lastIndexOf(pass.after) + 1;
    if (position === 0) {
      refuse(
        `${pass.name} cannot come after ${describe(pass.after)}; the stages are ${[...new Set(names)].join(", ")}`,
      );
    }
    // Passes that follow the same stage run in the order given.
    while (position < steps.length && !builtIn.has(steps[position])) position++;
    steps.splice(position, 0, customStep(pass));
  }
}

function planSteps<M extends Subject<M>>({ owned: { engine } }: M, options: PipelineOptionsOf<M>): Step<M>[] {
  checkOptions(options, ["optLevel", "disable", "inputs", "passes"], "pipeline");
  const level = checkInteger(options.optLevel ?? HIGHEST_LEVEL, 0, "optLevel");
  if (level > HIGHEST_LEVEL) refuse(`optLevel must be from 0 to ${HIGHEST_LEVEL}, but is ${level}`);
  const summaries = new Map(engine.take(engine.native.listPasses()).map(({ name, summary }) => [name, summary]));
  summaries.set(BIND_PARAMS, "Turns each bound parameter into a constant, so that the passes can compute with it.");
  const disabled = listOf(options.disable);
  const unknown = disabled.find((name) => !summaries.has(name));
  if (unknown !== undefined) {
    refuse(`there is no pass ${describe(unknown)} to disable; the passes are ${[...summaries.keys()].join(", ")}`);
  }
  const steps: Step<M>[] = [BIND_PARAMS, ...engine.take(engine.native.passesAt(level))].map((pass) => ({
    pass,
    summary: summaries.get(pass) ?? "",
    run: (model) => applyPass(model, pass, pass === BIND_PARAMS ? { inputs: options.inputs } : {}, level),
  }));
  steps.unshift({ pass: "source", summary: "The program as it was loaded.", run: unchanged });
  const left = new Set(steps.filter(({ pass }) => disabled.includes(pass)));
  addCustomPasses(steps, options.passes, summaries);
  return steps.filter((step) => !left.has(step));
}

export function runPipeline<M extends Subject<M>>(source: M, options: PipelineOptionsOf<M>): StageOf<M>[] {
  const stages: StageOf<M>[] = [];
  try {
    for (const { pass, summary, run } of planSteps(source, options)) {
      stages.push({ pass, summary, ...run(stages.at(-1)?.model ?? source) });
    }
    return stages;
  } catch (error) {
    for (const { model } of stages) model.dispose();
    throw error;
  }
}
