// relayscope run: runs a model and shows or saves its tensors.
import type { RunOptions, Trace } from "relayscope";
import { type Arguments, type Command, signalFinding } from "../command.js";
import { warnings } from "../diagnostics.js";
import { finitenessLines, healthLines, profileTable } from "../findings.js";
import { expandRanges, modelOperand } from "../model.js";
import { keptOutputs, NODES_OPTION, outputsNamed } from "../naming.js";
import { analyseWithProgress } from "../progress.js";
import { generatedLines, nodeTable, outputLine } from "../report.js";
import { kernelsOption, openRunner, untilOf, untilOption, valueOptions } from "../running.js";
import { TensorSaver } from "../save.js";
import { filesToSet, readSet, setOption } from "../set.js";
import { stagedModel, stageOptions } from "../stages.js";
import { layerRows, outputsOf, rowAsData, rowsOf } from "../summary.js";
import { printJson, stderr, stdout } from "../terminal.js";

const profiling = { warmUps: 2, mostRuns: 9, milliseconds: 1000 };

export const command: Command = {
  name: "run",
  summary: "Run a model and show each layer's type, range and mean",
  operands: modelOperand,
  options: {
    ...valueOptions,
    ...untilOption,
    ...setOption,
    keep: {
      value: "NAME",
      repeats: true,
      help: "Show and save only these layers, tensors or nodes; %0..%9 is a range",
    },
    out: { value: "FILE", help: "Save the kept tensors as .npz, .safetensors, .params or .npy" },
    "check-finite": { help: "Explain a NaN or infinity, and exit with 1 if the outputs depend on it" },
    health: { help: "List dead channels, saturated quantised tensors and overflows of float16" },
    profile: { help: "Show each layer's time, arithmetic and bytes instead of its range" },
    ...NODES_OPTION,
    ...kernelsOption,
    ...stageOptions,
  },
  examples: [
    ["A paste without weights, on generated values", "model.relay --fill 0"],
    ["Real weights and a real input", "model.relay --params model.params --input data=image.npy"],
    ["A photograph", "model.onnx --input cat.jpg --resize imagenet --normalise imagenet"],
    ["The first ten tensors, for NumPy", "model.relay --fill 0 --keep %0..%9 --out tensors.npz"],
    ["The rest of a model, from another tool's tensor", "model.onnx --set /1/Relu=relu.npy"],
    ["Where the NaN comes from", "model.onnx --input image.npy --check-finite"],
    ["Part of an ONNX model, for a script", "model.onnx --input input=image.npy --until /1/Relu --json"],
  ],
  run,
};

/** The first two runs also pack the weights and warm the engine up, so there are three, and more if they are quick. */
async function fastestOf(runOnce: () => Promise<Trace>): Promise<Trace> {
  const msOf = ({ timings }: Trace) => timings.reduce((sum, { ms }) => sum + ms, 0);
  const deadline = performance.now() + profiling.milliseconds;
  for (let runs = 0; runs < profiling.warmUps; runs++) (await runOnce()).dispose();
  let fastest = await runOnce();
  for (let runs = 1; runs < profiling.mostRuns && performance.now() < deadline; runs++) {
    const next = await runOnce();
    const [faster, slower] = msOf(next) < msOf(fastest) ? [next, fastest] : [fastest, next];
    slower.dispose();
    fastest = faster;
  }
  return fastest;
}

async function run(args: Arguments): Promise<void> {
  const [out, toSet] = [args.text("out"), filesToSet(args)];
  const saver = out === undefined ? undefined : new TensorSaver(out);
  const runner = await openRunner(args);
  const { located } = runner.opened;
  const model = await stagedModel(runner.opened, args, [...Object.keys(runner.inputs), ...toSet.keys()]);
  const set = await readSet(toSet, model, runner.opened);
  const detail = { nodes: args.has("nodes") };
  const until = untilOf(args)?.flatMap((name) => (detail.nodes ? name : outputsNamed(model, name)));
  const keep = args.has("keep") ? expandRanges(args.all("keep"), model.nodes.length) : undefined;
  const options: RunOptions = { keep, until, set, kernels: args.text("kernels") };
  saver?.checkPlanned(model, runner.inputs, { keep, until, set, ...detail });

  const runOnce = () => runner.run(model, options);
  const trace = await (args.has("profile") ? fastestOf(runOnce) : runOnce());
  const named = keep ?? (detail.nodes ? trace.names : undefined);
  const { nodes, outputs, profile, health, nonFinite } = await located(async () => ({
    profile: args.has("profile")
      ? await analyseWithProgress((controls) => trace.profile({ ...detail, ...controls }))
      : undefined,
    nodes: named ? rowsOf(model, trace, named, detail.nodes) : layerRows(model, trace),
    outputs: outputsOf(trace, until ? rowsOf(model, trace, until) : model.outputs),
    health: args.has("health")
      ? await analyseWithProgress((controls) => trace.health({ ...detail, ...controls }))
      : undefined,
    nonFinite: args.has("check-finite")
      ? await analyseWithProgress((controls) => trace.explainNonFinite({ ...detail, ...controls }))
      : undefined,
  }));
  const saved = await saver?.save(trace.toRecord(named ?? keptOutputs(model, trace).map(({ tensor }) => tensor)));
  const generated = [...runner.generated];

  if (args.has("json")) {
    const companions = [...runner.companions.values()];
    printJson({ nodes: nodes.map(rowAsData), outputs, generated, companions, warnings, profile, health, nonFinite });
  } else {
    stdout.printSections([
      profile ? profileTable(profile) : nodeTable(nodes),
      outputs.map(outputLine),
      generatedLines(generated),
      health ? healthLines(health) : [],
      nonFinite === undefined ? [] : finitenessLines(nonFinite),
    ]);
  }
  if (saved) stderr.print([saved]);
  if (nonFinite && !nonFinite.benign) signalFinding();
}
