// relayscope reduce: shrinks a model while a check still fails, and keeps the smallest on disk.
import {
  type Candidate,
  type Model,
  onnxTestFiles,
  type ReduceOptions,
  type Reduction,
  RelayScopeError,
  reduce,
  type Tensor,
} from "relayscope";
import { CheckCommand } from "../against/check-command.js";
import { againstOptions, engineSettings, settingsOf, subjectOf, timeoutOf, withEngine } from "../against/options.js";
import { type Arguments, type Command, CommandError } from "../command.js";
import { toleranceOptions, tolerancesOf } from "../comparing.js";
import { reportWarning, warnings } from "../diagnostics.js";
import { modelOperand } from "../model.js";
import { generatedLines } from "../report.js";
import { openRunner, untilOption, valueOptions } from "../running.js";
import { table } from "../table.js";
import { printJson, stderr, stdout } from "../terminal.js";
import { counted, typeText } from "../words.js";
import { deferringSignals, RevisedFolder, Scratch } from "../writing.js";

export const command: Command = {
  name: "reduce",
  summary: "Shrink a model while another engine still disagrees, or while your command still fails",
  operands: modelOperand,
  options: {
    out: { value: "FOLDER", help: "A new folder, which always holds the smallest failing model so far" },
    ...againstOptions,
    check: {
      value: "COMMAND",
      help: "Run this on each candidate, whose paths are {model} and {folder}; status 0 is a pass",
    },
    match: { value: "TEXT", help: "Count the command as failed only if it also prints this" },
    "max-checks": { value: "N", help: "Stop after this many checks" },
    ...toleranceOptions,
    ...valueOptions,
    ...untilOption,
  },
  examples: [
    ["Where onnxruntime is wrong, crashes or hangs", "model.onnx --input image.npy --against onnxruntime --out bug"],
    ["Where your own script fails", 'model.onnx --input image.npy --check "python check.py {folder}" --out bug'],
  ],
  run,
};

function checkChoices(args: Arguments): void {
  const refuse = (problem: string) => new CommandError(`${problem}; see \`relayscope reduce --help\``);
  if (args.has("against") === args.has("check")) throw refuse("give either --against ENGINE or --check COMMAND");
  if (!args.has("out")) throw refuse("--out FOLDER is missing");
  if (args.has("against") && args.has("match")) throw refuse("--match goes with --check");
  const stray = args.has("check") && args.anyOf({ ...engineSettings, ...toleranceOptions });
  if (stray) throw refuse(`--${stray} goes with --against`);
  if (args.wholeNumber("max-checks") === 0) throw refuse("--max-checks must be at least 1");
}

/** Python's names for providers, where they are more than Node's with a capital. */
const PROVIDERS = new Map([
  ["cpu", "CPU"],
  ["wasm", "CPU"],
  ["cuda", "CUDA"],
  ["coreml", "CoreML"],
  ["webgpu", "WebGpu"],
  ["qnn", "QNN"],
]);

function filesOf({ model, inputs, expected, difference }: Candidate, provider = "cpu") {
  const name = PROVIDERS.get(provider) ?? provider[0].toUpperCase() + provider.slice(1);
  return onnxTestFiles(model, inputs, { expected, difference, provider: `${name}ExecutionProvider` });
}

async function reduceByCommand(
  check: CheckCommand,
  model: Model,
  inputs: Record<string, Tensor>,
  options: ReduceOptions & { signal: AbortSignal },
) {
  async function fails(candidate: Candidate): Promise<boolean> {
    const scratch = new Scratch();
    try {
      return await check.failsOn(await scratch.write("candidate", filesOf(candidate), options.signal), options.signal);
    } catch (error) {
      // A part of a model may need an operator that cannot be written, though the whole does not.
      if (check.failure !== null && error instanceof RelayScopeError && error.code === "operator") return false;
      throw error;
    } finally {
      scratch.remove();
    }
  }
  return { ...(await reduce(model, inputs, fails, options)), failure: check.failure };
}

function reportLines({ model, layers, before, checks, isFinished, failure }: Reduction, out: string) {
  const rows = layers.map((name) => [{ text: name, style: "cyan" as const }, { text: model.layerOf(name)?.op ?? "" }]);
  const ports = (kind: "inputs" | "outputs") =>
    model[kind].map((port) => `${kind.slice(0, -1).padEnd(6)} ${port.name}: ${typeText(port)}`);
  const end = isFinished ? "" : " The search was stopped by --max-checks.";
  return [
    table([{ title: "layer" }, { title: "operator" }], rows),
    [...ports("inputs"), ...ports("outputs")],
    failure?.split("\n") ?? [],
    [
      `Reduced ${counted(before, "layer")} to ${layers.length} in ${counted(checks, "check")}, and saved to ${out}.${end}`,
    ],
  ];
}

async function run(args: Arguments): Promise<void> {
  checkChoices(args);
  const text = args.text("check");
  const check = text === undefined ? undefined : new CheckCommand(text, args.text("match") ?? "", timeoutOf(args));
  const tolerances = tolerancesOf(args);
  const runner = await openRunner(args);
  const out = args.text("out") as string;
  const folder = new RevisedFolder(out);
  const [model, inputs] = await subjectOf(runner, args);
  let engineName: string | null = null;

  const reduction = await deferringSignals((signal) => {
    const options = {
      ...tolerances,
      fill: runner.fill,
      maxChecks: args.wholeNumber("max-checks"),
      signal,
      async onSmaller(candidate: Candidate) {
        await folder.write(filesOf(candidate, settingsOf(args).provider));
        stderr.print([`Saved a failing model of ${counted(candidate.layers.length, "layer")} to ${out}`]);
      },
    };
    return runner.opened.located(() => {
      if (check) return reduceByCommand(check, model, inputs, options);
      return withEngine(args, (engine) => {
        engineName = engine.name;
        stderr.print([`Checking against ${engine.name}`]);
        return reduce(model, inputs, engine, options);
      });
    });
  });

  if (reduction.failsEverywhere)
    reportWarning("every part of the model that was tried fails alike, so the cause may lie outside the model");
  const generated = [...runner.generated];
  if (!args.has("json")) return stdout.printSections([generatedLines(generated), ...reportLines(reduction, out)]);
  const { model: reduced, inputs: _inputs, expected: _expected, ...findings } = reduction;
  const ports = { inputs: reduced.inputs, outputs: reduced.outputs };
  printJson({ ...findings, ...ports, engine: engineName, out, files: folder.names, generated, warnings });
}
