// relayscope precision: finds the layers that must stay in float32, and writes the mixed model.
import { choosePrecision, defaultTolerances, type Model, type PrecisionTarget } from "relayscope";
import { type Arguments, type Command, CommandError } from "../command.js";
import { reportWarning, warnings } from "../diagnostics.js";
import { readBytes } from "../files.js";
import { imageOptions } from "../images/options.js";
import { modelOperand, modelOptions, openFirstModel, openPath } from "../model.js";
import { OnnxOutput } from "../onnx-output.js";
import { precisionSections } from "../precision-report.js";
import { withProgress } from "../progress.js";
import { openSamples } from "../samples.js";
import { printJson, stdout } from "../terminal.js";

const defaults = Object.entries(defaultTolerances).map(([target, tolerance]) => `${tolerance} for ${target}`);

export const command: Command = {
  name: "precision",
  summary: "Find the layers that must stay in float32 when a model is converted, and write the mixed model",
  operands: modelOperand,
  options: {
    to: { value: "DTYPE", choices: Object.keys(defaultTolerances), help: "What to convert the model to" },
    other: { value: "MODEL", help: "The same model, already converted, in place of --to" },
    inputs: { value: "FILE_OR_FOLDER", repeats: true, help: "Real inputs: tensors or images, or a folder of them" },
    tolerance: {
      value: "ERROR",
      help: `The outputs' relative error to meet; by default a small set aims at ${defaults.join(", ")}`,
    },
    keep: { value: "NAME", repeats: true, help: "A layer to leave in float32 in any case" },
    out: { value: "FILE.onnx", help: "Write the mixed model" },
    native: { help: "Write bfloat16 operators or signed int8, as for TensorRT" },
    all: { help: "List every layer, and not only the worst" },
    ...modelOptions,
    ...imageOptions,
  },
  examples: [
    ["Mend a float16 overflow", "model.onnx --to float16 --inputs samples/ --out mixed.onnx"],
    ["Quantise all but the worst layers", "model.onnx --to int8 --inputs photos/ --normalise imagenet --out int8.onnx"],
    ["Improve a model that is quantised already", "float.onnx --other int8.onnx --inputs inputs.npy --tolerance 0.05"],
  ],
  run,
};

function checkArguments(args: Arguments): void {
  const missing = (what: string) => new CommandError(`${what} is missing; see \`relayscope precision --help\``);
  if (!args.has("to") && !args.has("other")) throw missing("--to or --other");
  if (args.has("other") && (args.has("to") || args.has("native")))
    throw new CommandError(`--${args.has("to") ? "to" : "native"} cannot go with --other, which is converted already`);
  if (!args.has("inputs")) throw missing("--inputs");
}

async function openOther(path: string | undefined, args: Arguments): Promise<Model | undefined> {
  return path === undefined ? path : (await openPath(path, { params: [], bytes: await readBytes(path) }, args)).model;
}

async function run(args: Arguments): Promise<void> {
  checkArguments(args);
  const [tolerance, out] = [args.number("tolerance"), args.text("out")];
  const { model, located } = await openFirstModel(args);
  const other = await openOther(args.text("other"), args);
  const samples = await openSamples(model, args);
  const output = out === undefined ? undefined : new OnnxOutput(out);
  const target = other ? { other } : { to: args.text<PrecisionTarget>("to"), native: args.has("native") };
  const study = await withProgress((onProgress) =>
    located(() => choosePrecision(model, samples, { ...target, tolerance, keep: args.all("keep"), onProgress })),
  );
  const { report } = study;
  report.warnings.forEach(reportWarning);
  const saved = await output?.write((name) => study.files(report.keep, name));
  if (args.has("json")) return printJson({ ...report, out: out ?? null, warnings });
  const ending = saved ?? "--out FILE.onnx writes this model.";
  stdout.printSections([...precisionSections(report, args.has("all")), [ending]]);
}
