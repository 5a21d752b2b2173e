// Passes, one at a time and in TVM's order.

import { isExpr } from "../builder/expr.js";
import { checkInteger, checkOptions, checkString, describe, entriesOf, listOf, refuse } from "../checks.js";
import { currentEngine } from "../init.js";
import { Model } from "../model.js";
import type { PassOutcome } from "./native.js";
import type { CustomPass, PassInfo, PassOptions, PipelineOptions, Stage } from "./types.js";

const HIGHEST_LEVEL = 3;
const BIND_PARAMS = "BindParams";

type Result = Pick<Stage, "model" | "changed">;
interface Step extends Pick<Stage, "pass" | "summary"> {
  run(model: Model): Result;
}

/** In alphabetical order. */
export async function listPasses(): Promise<PassInfo[]> {
  const engine = await currentEngine();
  return engine.take(engine.native.listPasses());
}

/** How many calls of operators the model's program has: those that its text shows. */
export function countCalls(model: Model): number {
  if (!(model instanceof Model)) refuse(`countCalls takes a model, but is given ${describe(model)}`);
  const { engine, handle } = model.owned;
  return engine.take(engine.native.countCalls(handle));
}

function resultOf({ owned: { engine } }: Model, outcome: PassOutcome): Result {
  const { model, changed } = engine.take(outcome);
  return { model: new Model(engine, model), changed };
}

/** Each stage has a handle of its own, so that they may be disposed in any order. */
function unchanged({ owned: { engine, handle } }: Model): Result {
  return { model: new Model(engine, engine.take(engine.native.copyModel(handle))), changed: false };
}

export function applyPass(model: Model, pass: string, options: PassOptions, level = HIGHEST_LEVEL): Result {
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

function customStep({ name, run, summary = "A pass of your own." }: CustomPass): Step {
  if (typeof run !== "function") refuse(`the pass ${name} needs a function as its run, but has ${describe(run)}`);
  return {
    pass: checkString(name, "the name of a pass"),
    summary,
    run(model) {
      const made = run(model);
      const result = isExpr(made) ? model.withMain(made) : made;
      if (result === model) return unchanged(model);
      if (!(result instanceof Model))
        refuse(`the pass ${name} must return a model or a function, but returned ${describe(result)}`);
      return { model: result, changed: !result.equals(model) };
    },
  };
}

function customPassOf(given: string | CustomPass | CustomPass["run"], summaries: Map<string, string>): CustomPass {
  if (typeof given === "string")
    return { name: given, summary: summaries.get(given), run: (model) => model.apply(given) };
  return typeof given === "function" ? { name: given.name || "custom", run: given } : given;
}

function addCustomPasses(steps: Step[], passes: PipelineOptions["passes"], summaries: Map<string, string>): void {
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

function planSteps({ owned: { engine } }: Model, options: PipelineOptions): Step[] {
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
  const steps: Step[] = [BIND_PARAMS, ...engine.take(engine.native.passesAt(level))].map((pass) => ({
    pass,
    summary: summaries.get(pass) ?? "",
    run: (model) => applyPass(model, pass, pass === BIND_PARAMS ? { inputs: options.inputs } : {}, level),
  }));
  steps.unshift({ pass: "source", summary: "The program as it was loaded.", run: unchanged });
  const left = new Set(steps.filter(({ pass }) => disabled.includes(pass)));
  addCustomPasses(steps, options.passes, summaries);
  return steps.filter((step) => !left.has(step));
}

export function runPipeline(source: Model, options: PipelineOptions): Stage[] {
  const stages: Stage[] = [];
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
