// The arguments that take a model through passes.
import type { Model, PassOptions, SceneStage, Stage } from "relayscope";
import { listPasses } from "relayscope";
import { findSpelling } from "../common/basics.js";
import { occurrenceOf } from "../common/stages.js";
import { type Arguments, CommandError, type Option } from "./command.js";
import type { OpenModel } from "./model.js";

export const pipelineOptions = {
  "opt-level": { value: "N", choices: ["0", "1", "2", "3"], help: "Take the model through TVM's passes of this level" },
  disable: { value: "PASS", repeats: true, help: "Leave this pass out" },
  stage: { value: "PASS", help: "Stop after this pass; FoldConstant:2 is its second run" },
} satisfies Record<string, Option>;

export const stageOptions = {
  ...pipelineOptions,
  apply: { value: "PASS", repeats: true, help: "Apply just this pass; with options, FuseOps,max_depth=2" },
} satisfies Record<string, Option>;

const levelOf = (args: Arguments) => args.wholeNumber("opt-level") ?? 3;
const disabledBy = (args: Arguments) => args.all("disable").flatMap((names) => names.split(","));

/** As `--stage` takes it. */
export function labelOf(stages: Stage[], index: number): string {
  const occurrence = occurrenceOf(stages, index);
  return stages[index].pass + (occurrence > 1 ? `:${occurrence}` : "");
}

function parsePass(text: string): [string, PassOptions] {
  const [pass, ...settings] = text.split(",");
  const options = settings.map((setting) => {
    const [, name, value] = /^(\w+)=(.+)$/.exec(setting) ?? [];
    if (!name) throw new CommandError(`--apply takes PASS,OPTION=VALUE, not "${text}"`);
    if (/^(true|false)$/i.test(value)) return [name, /^t/i.test(value)];
    return [name, /^-?\d+$/.test(value) ? Number(value) : value];
  });
  return [pass, Object.fromEntries(options)];
}

async function applyEach(source: Model, passes: string[], inputs: string[]): Promise<Stage[]> {
  const summaries = new Map((await listPasses()).map(({ name, summary }) => [name, summary]));
  const stages: Stage[] = [{ pass: "source", summary: "", model: source, changed: false }];
  for (const [pass, options] of passes.map(parsePass)) {
    const before = stages[stages.length - 1].model;
    const model = before.apply(pass, pass === "BindParams" ? { inputs, ...options } : options);
    stages.push({ pass, summary: summaries.get(pass) ?? "", model, changed: !model.equals(before) });
  }
  return stages;
}

/** From the source to the stage that the arguments choose. The parameters in `given` do not become constants. */
export async function stagesOf({ model, located }: OpenModel, args: Arguments, given: string[] = []): Promise<Stage[]> {
  const clash = args.has("apply") && args.anyOf(pipelineOptions);
  if (clash)
    throw new CommandError(`--apply takes the place of TVM's order of passes, so --${clash} cannot go with it`);
  const bound = Object.keys(model.params);
  const inputs = given.flatMap((name) => findSpelling(name, bound) ?? []);
  // A file may hold the input beside the weights, and were that made a constant the whole model would fold away.
  if (inputs.length + model.inputs.length === 0) {
    inputs.push(...bound.filter((name) => model.nodes.some((node) => node.inputs[0] === name)).slice(0, 1));
  }
  if (args.has("apply")) return located(() => applyEach(model, args.all("apply"), inputs));
  const stages = await located(() => model.pipeline({ optLevel: levelOf(args), disable: disabledBy(args), inputs }));
  const wanted = args.text("stage");
  if (wanted === undefined) return stages;
  const labels = stages.map((_, index) => labelOf(stages, index));
  const index = labels.indexOf(wanted.replace(/:1$/, ""));
  if (index < 0) throw new CommandError(`level ${levelOf(args)} has no stage ${wanted}; it has ${labels.join(", ")}`);
  return stages.slice(0, index + 1);
}

/** The model as it is written, unless the arguments ask for passes. */
export async function stagedModel(opened: OpenModel, args: Arguments, given?: string[]): Promise<Model> {
  return args.anyOf(stageOptions) ? ((await stagesOf(opened, args, given)).at(-1) as Stage).model : opened.model;
}

export async function sceneStageOf(opened: OpenModel, args: Arguments): Promise<SceneStage> {
  const stages = await stagesOf(opened, args);
  const last = stages.length - 1;
  const [optLevel, disable] = [levelOf(args), disabledBy(args)];
  return { optLevel, disable, pass: stages[last].pass, occurrence: occurrenceOf(stages, last) };
}
