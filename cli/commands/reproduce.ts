// relayscope reproduce: cuts the smallest program that shows a layer, with the inputs that it had.
import { fingerprintOf, type Model, SceneRunner, type Trace } from "relayscope";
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
    out: { value: "PATH", help: "Write a new folder of files, or one .html file, instead of printing a link" },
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

async function run(args: Arguments): Promise<void> {
  const runner = await openRunner(args);
  const { located } = runner.opened;
  const [out, asked] = [args.text("out"), args.text("node")];
  const nodes = args.has("nodes");
  const output = out === undefined ? undefined : new Output(out, contentsNamedBy(out) === "HTML" ? "HTML" : "a folder");
  const model = await stagedModel(runner.opened, args, Object.keys(runner.inputs));
  const trace = await runner.run(model, {
    until: asked === undefined || nodes ? asked : outputsOfLayer(model, asked),
    kernels: args.text("kernels"),
  });
  const reproducer = await located(async () => {
    const { node, round } =
      asked === undefined ? await originOfNonFinite(trace, nodes) : { node: asked, round: undefined };
    const options = { from: args.all("from"), round: args.wholeNumber("round") ?? round, nodes };
    return analyseWithProgress((controls) => trace.reproducer(node, { ...options, ...controls }));
  });
  const details = { node: reproducer.name, text: reproducer.text };

  if (output?.contents === "a folder") {
    await output.write(reproducer.files);
    const files = Object.keys(reproducer.files);
    stderr.print([`Saved ${reproducer.name} to ${out}: ${files.join(", ")}`]);
    if (args.has("json")) printJson({ ...details, out, files, warnings });
    return;
  }
  const fingerprint = fingerprintOf((await new SceneRunner(readCarried).run(reproducer.scene)).trace);
  const scene = { ...reproducer.scene, note: args.text("note") ?? reproducer.scene.note, fingerprint };
  await (output ? savePage(scene, args, output, details) : printLink(scene, args, { details }));
}
