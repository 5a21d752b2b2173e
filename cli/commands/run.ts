// relayscope run: runs a model and shows or saves its tensors.
import type { RunOptions, Trace } from "relayscope";
import type { Arguments, Command } from "../command.js";
import { blaming, reportWarning } from "../diagnostics.js";
import { expandRanges, modelOperand, modelOptions, type OpenModel, openModel } from "../model.js";
import { withProgress } from "../progress.js";
import { report } from "../report.js";
import { prepareToSave } from "../save.js";
import { outputsOf, rowsOf, type Summary } from "../summary.js";
import { stderr, stdout } from "../terminal.js";

export const runCommand: Command = {
  name: "run",
  summary: "Run a model and show each node's type, range and mean",
  operands: modelOperand,
  options: {
    ...modelOptions,
    keep: { value: "NAME", repeats: true, help: "Show and save only these nodes; %0..%9 is a range" },
    out: { value: "FILE", help: "Save the kept tensors as .npz, .safetensors, .params or .npy" },
    json: { help: "Print JSON instead of a table" },
  },
  examples: [
    ["A paste without weights, on generated values", "model.relay --fill 0"],
    ["Real weights and a real input", "model.relay --params model.params --input data=image.npy"],
    ["The first ten tensors, for NumPy", "model.relay --fill 0 --keep %0..%9 --out tensors.npz"],
    ["Part of an ONNX model, for a script", "model.onnx --input input=image.npy --until /1/Relu --json"],
  ],
  run,
};

async function run(args: Arguments): Promise<void> {
  const opened = await openModel(args);
  const { model, located } = opened;
  const [out, until] = [args.text("out"), args.all("until")];
  const save = out === undefined ? undefined : prepareToSave(out, opened.paths);
  const keep = args.has("keep") ? expandRanges(args.all("keep"), model.nodes.length) : undefined;
  model.warnings.forEach(reportWarning);

  const trace = await runWithProgress(opened, { keep, until: until.length > 0 ? until : undefined });
  const kept = keep ?? trace.names;
  const summary: Summary = await located(() => ({
    nodes: rowsOf(model, trace, kept),
    outputs: outputsOf(trace, until.length > 0 ? rowsOf(model, trace, until) : model.outputs),
    generated: trace.generated,
    warnings: [...new Set([...model.warnings, ...trace.warnings])],
  }));
  summary.warnings.slice(new Set(model.warnings).size).forEach(reportWarning);

  const saved = out && save && (await blaming(out, () => save(trace.toRecord(kept))));
  stdout.print(args.has("json") ? JSON.stringify(summary, null, 2).split("\n") : report(summary));
  if (saved) stderr.print([saved]);
}

function runWithProgress({ model, inputs, fill, located }: OpenModel, options: RunOptions): Promise<Trace> {
  return withProgress((onProgress) => located(() => model.run(inputs, { ...options, fill, onProgress })));
}
