// relayscope reproduce: cuts the smallest program that shows a layer, with the inputs that it had.
import { basename } from "node:path";
import { fingerprintOf, type Model, type ReproducerOptions, SceneRunner, type Trace } from "relayscope";
import { type Arguments, type Command, CommandError } from "../command.js";
import { warnings } from "../diagnostics.js";
import { contentsNamedBy } from "../endings.js";
import { modelOperand } from "../model.js";
import { layerOutputs, NODES_OPTION } from "../naming.js";
import { analyseWithProgress } from "../progress.js";
import { kernelsOption, openRunner, valueOptions } from "../running.js";
import { baseOption, printLink, readCarried, savePage } from "../sharing.js";
import { stagedModel, stageOptions } from "../stages.js";
import { printJson, stderr } from "../terminal.js";
import { Output } from "../writing.js";

export const command: Command = {
  name: "reproduce",
  summary: "Cut the smallest program that shows a layer, with its real inputs, as a link or as files",
  operands: modelOperand,
  options: {
    node: { value: "NAME", help: "The layer or node; by default the one where a NaN or infinity begins" },
    from: { value: "NAME", repeats: true, help: "Begin at this layer, and not at the layer's inputs" },
    round: { value: "N", help: "In a loop, which of the layer's values, from 0; by default the last" },
    out: { value: "PATH", help: "Write a new folder, or one .onnx or .html file, instead of printing a link" },
    format: {
      value: "FORMAT",
      choices: ["relay", "onnx"],
      help: "What the folder holds; onnx is a test for onnxruntime, with a script",
    },
    note: { value: "TEXT", help: "A note for the reader of the link or page" },
    ...NODES_OPTION,
    ...baseOption,
    ...valueOptions,
    ...kernelsOption,
    ...stageOptions,
  },
  examples: [
    ["The layer that makes the NaN, as a link", "model.onnx --input image.npy"],
    ["One layer, as model.relay, inputs.npz and expected.npz", "model.relay --fill 0 --node %8 --from %4 --out bug"],
    [
      "The same for another engine's maintainers",
      "model.onnx --input image.npy --node /0/Conv --out bug --format onnx",
    ],
  ],
  run,
};

async function originOfNonFinite(trace: Trace, nodes: boolean): Promise<{ node: string; round?: number }> {
  const found = await analyseWithProgress((controls) => trace.explainNonFinite({ nodes, ...controls }));
  // A bad value that was given shows at the first layer to take it.
  const node = found && (!found.benign || Number.isNaN(found.value)) && (found.usedBy ?? found.layer ?? found.name);
  if (!node) throw new CommandError("no layer makes a NaN or a harmful infinity; say which to cut with --node NAME");
  stderr.print([found.summary]);
  return { node, round: found.usedBy ? undefined : (found.round ?? undefined) };
}

/** A reproducer has all the outputs of its layer, so the run must not stop at the first. */
function outputsOfLayer(model: Model, name: string): string[] {
  const outputs = layerOutputs(model).filter(({ layer }) => layer.name === name && layer.outputs.length > 1);
  return [name, ...outputs.map(({ tensor }) => tensor)];
}

function outputFor(path: string): Output {
  const named = contentsNamedBy(path);
  return new Output(path, named === "HTML" || named === "ONNX" ? named : "a folder");
}

function formatOf(output: Output | undefined, args: Arguments): ReproducerOptions["format"] {
  const asked = args.text("format");
  if (output?.contents === "a folder") return asked === "onnx" ? "onnx-test" : "relay";
  const format = output?.contents === "ONNX" ? "onnx" : "relay";
  if (asked === undefined || asked === format) return format;
  throw new CommandError(`--format ${asked} needs an --out that names a folder`);
}

async function run(args: Arguments): Promise<void> {
  const runner = await openRunner(args);
  const { located } = runner.opened;
  const [out, asked] = [args.text("out"), args.text("node")];
  const nodes = args.has("nodes");
  const output = out === undefined ? undefined : outputFor(out);
  const format = formatOf(output, args);
  const model = await stagedModel(runner.opened, args, Object.keys(runner.inputs));
  const trace = await runner.run(model, {
    until: asked === undefined || nodes ? asked : outputsOfLayer(model, asked),
    kernels: args.text("kernels"),
  });
  const reproducer = await located(async () => {
    const { node, round } =
      asked === undefined ? await originOfNonFinite(trace, nodes) : { node: asked, round: undefined };
    const options = { from: args.all("from"), round: args.wholeNumber("round") ?? round, nodes, format };
    return analyseWithProgress((controls) => trace.reproducer(node, { ...options, ...controls }));
  });
  const details = { node: reproducer.name, text: reproducer.text };

  if (output && output.contents !== "HTML") {
    const isFolder = output.contents === "a folder";
    await output.write(isFolder ? reproducer.files : reproducer.files["model.onnx"]);
    const files = isFolder ? Object.keys(reproducer.files) : [basename(output.path)];
    stderr.print([
      `Saved ${reproducer.name} to ${out}${isFolder ? `: ${files.join(", ")}` : ", with its inputs as their defaults"}`,
    ]);
    if (args.has("json")) printJson({ ...details, out, files, warnings });
    return;
  }
  const fingerprint = fingerprintOf((await new SceneRunner(readCarried).run(reproducer.scene)).trace);
  const scene = { ...reproducer.scene, note: args.text("note") ?? reproducer.scene.note, fingerprint };
  await (output ? savePage(scene, args, output, details) : printLink(scene, args, { details }));
}
