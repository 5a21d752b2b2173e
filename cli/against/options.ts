// The arguments that choose another engine, and the values that both sides are to run on.
import type { Model, OnnxruntimeOptions, OtherEngine, Tensor } from "relayscope";
import { type Arguments, CommandError, type Option } from "../command.js";
import { type Runner, untilOf } from "../running.js";

const DEFAULT_TIMEOUT = 600;
/** In seconds, what a timer can hold. */
const LONGEST_TIMEOUT = 2_000_000;

export const engineSettings = {
  provider: { value: "NAME", help: "onnxruntime's execution provider, such as cuda or webgpu; by default the CPU's" },
  optimization: {
    value: "LEVEL",
    choices: ["disabled", "basic", "extended", "all"],
    help: "onnxruntime's level of graph optimisation, by default all",
  },
} satisfies Record<string, Option>;

export const againstOptions = {
  against: {
    value: "ENGINE",
    choices: ["onnxruntime", "onnxruntime-node", "onnxruntime-web", "litert"],
    help: "Run the model on this engine, as you have it installed",
  },
  ...engineSettings,
  timeout: { value: "SECONDS", help: `How long one run elsewhere may take, by default ${DEFAULT_TIMEOUT}` },
} satisfies Record<string, Option>;

export function timeoutOf(args: Arguments): number {
  const seconds = args.number("timeout") ?? DEFAULT_TIMEOUT;
  if (seconds === 0) throw new CommandError("--timeout must be more than 0");
  return Math.min(seconds, LONGEST_TIMEOUT);
}

export const settingsOf = (args: Arguments): OnnxruntimeOptions => ({
  provider: args.text("provider")?.toLowerCase(),
  optimization: args.text<"all">("optimization"),
});

/** Starts the engine that `--against` names, and ends it when `body` has ended. */
export async function withEngine<Result>(args: Arguments, body: (engine: OtherEngine) => Promise<Result>) {
  const [{ findOnnxruntime }, { ChildEngine }] = await Promise.all([import("./installed.js"), import("./child.js")]);
  const wanted = args.text("against") as string;
  if (wanted === "litert")
    throw new CommandError("LiteRT is not supported yet, since it runs TFLite files; --against onnxruntime is");
  const engine = new ChildEngine({ path: findOnnxruntime(wanted), options: settingsOf(args) }, timeoutOf(args));
  try {
    return await body(await engine.start());
  } finally {
    await engine.stop();
  }
}

/** The model as far as `--until`, and what was given for it or made to go with token ids. `--fill` gives the rest. */
export async function subjectOf(runner: Runner, args: Arguments): Promise<[Model, Record<string, Tensor>]> {
  const { model: whole, located } = runner.opened;
  const to = untilOf(args);
  const model = to ? await located(() => whole.slice({ to })) : whole;
  const given =
    Object.keys(runner.inputs).length > 0 ? Object.values(whole.match(runner.inputs, { allowUnused: true })) : [];
  const until = model.parameters.flatMap(({ name, bound }) => (!bound || given.includes(name) ? [name] : []));
  if (until.length === 0) return [model, {}];
  const trace = await runner.run(whole, { until, keep: [] });
  const generated = new Set(trace.generated);
  const inputs = trace.toRecord(until.filter((name) => !generated.has(name)));
  trace.dispose();
  return [model, inputs];
}
