// relayscope compare: finds the first layer at which a model and a reference part.
import { compare, type Reference, renameByPlace, type Trace } from "relayscope";
import { compareWithEngine } from "../against/comparing.js";
import { againstOptions } from "../against/options.js";
import { type Arguments, type Command, CommandError, signalFinding } from "../command.js";
import { comparingOf, comparingOptions, renameOption } from "../comparing.js";
import { comparisonAsData, comparisonSections } from "../comparison-report.js";
import { reportWarning, warnings } from "../diagnostics.js";
import { modelOperand } from "../model.js";
import { NODES_OPTION } from "../naming.js";
import { withProgress } from "../progress.js";
import { checkUnmatched, inputsFrom, openReference, runnerForSecond } from "../reference.js";
import { Renames } from "../renames.js";
import { kernelsOption, openRunner, type Runner, untilOf, untilOption, valueOptions } from "../running.js";
import { stagedModel, stageOptions } from "../stages.js";
import { printJson, stdout } from "../terminal.js";
import { listSome } from "../words.js";

export const command: Command = {
  name: "compare",
  summary:
    "Find the first layer at which a model differs from saved tensors, a TVM dump, a second model or another engine",
  operands: {
    ...modelOperand,
    "[REFERENCE...]": "Files of tensors or a folder of them, a debug executor's folder, or a model",
  },
  options: {
    ...againstOptions,
    ...comparingOptions,
    ...valueOptions,
    ...renameOption,
    ...untilOption,
    ...kernelsOption,
    ...stageOptions,
    ...NODES_OPTION,
    all: { help: "List every layer in the model's order, and not only the worst" },
    quiet: { help: "Print only the summary" },
  },
  examples: [
    ["Against the onnxruntime that you have installed", "model.onnx --input image.npy --against onnxruntime"],
    ["Against onnxruntime's or PyTorch's tensors", "model.onnx tensors.npz --input image.npy"],
    ["Against TVM's debug executor, whose dump holds the input", "model.relay dump/ --params model.params"],
    ["Against a device's raw buffers", "model.onnx buffers/ --input image.npy --layout NHWC --rename out3=/1/Relu"],
    ["Float against quantised, layer by layer", "float.onnx int8.onnx --input image.npy"],
    ["Against itself after TVM's passes", "model.relay --params model.params --fill 0 --opt-level 3"],
  ],
  run,
};

/** With the pairs of names that go without saying. */
type Sides = [ours: Trace, theirs: Trace | Reference, rename?: Record<string, string>];

/** Without a reference, the model as it is written is set against what the options make of it. */
async function runBothSides(runner: Runner, args: Arguments): Promise<Sides> {
  const [until, kernels] = [untilOf(args), args.text<"fast">("kernels")];
  const reference = await openReference(args.operands.slice(1), args);
  const isModel = reference !== undefined && "model" in reference;
  if (reference && !isModel)
    Object.assign(runner.inputs, inputsFrom(reference, runner.opened.model, runner.inputs, args));
  const changed = await stagedModel(runner.opened, args, Object.keys(runner.inputs));
  if (!reference) return [await runner.run(runner.opened.model, { until }), await runner.run(changed, { kernels })];

  const trace = await runner.run(changed, { until, kernels });
  if (!isModel) {
    const ignored = reference.kind === "files" ? reference.ignored : [];
    if (ignored.length > 0) reportWarning(`these files hold no tensors, and are left out: ${listSome(ignored)}`);
    if (reference.kind === "files") reference.warnings?.forEach(reportWarning);
    return [trace, reference, renameByPlace(reference, changed)];
  }
  const source =
    changed === runner.opened.model && !until ? trace : await runner.run(runner.opened.model, { keep: [] });
  const second = runnerForSecond(reference, runner, source);
  return [trace, await second.run(reference.model, { kernels })];
}

async function run(args: Arguments): Promise<void> {
  if (args.has("against")) return compareWithEngine(args);
  const stray = args.anyOf(againstOptions);
  if (stray) throw new CommandError(`--${stray} goes with --against`);
  if (args.operands.length === 1 && !args.anyOf({ ...stageOptions, ...kernelsOption })) {
    throw new CommandError(
      "REFERENCE is missing, or else --against, --opt-level, --stage or --kernels; see `relayscope compare --help`",
    );
  }
  Renames.of(args).shareWithComparison();
  const runner = await openRunner(args);
  const [trace, other, byPlace] = await runBothSides(runner, args);
  const options = { ...(await comparingOf(args)), nodes: args.has("nodes") };
  const rename = { ...byPlace, ...options.rename };
  const madeUp = [...runner.generated, ...runner.companions.keys()];
  const comparison = await withProgress((onProgress) =>
    compare(trace, other, { ...options, rename, generated: madeUp, onProgress }),
  );
  const generated = [...new Set([...runner.generated, ...("kind" in other ? [] : other.generated)])];
  const companions = [...runner.companions.values()];
  if ("kind" in other && !runner.allowUnused) checkUnmatched(comparison, other, runner.opened.model, madeUp);
  if (comparison.first !== null) signalFinding();
  if (args.has("json")) return printJson({ ...comparisonAsData(comparison), generated, companions, warnings });
  const view = { all: args.has("all"), generated, hasReference: args.operands.length > 1 };
  const sections = args.has("quiet") ? [] : comparisonSections(comparison, view);
  stdout.printSections([
    ...sections,
    [[{ text: comparison.summary, style: comparison.first === null ? "green" : "red" }]],
  ]);
}
