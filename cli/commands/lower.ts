// relayscope lower: shows a model's kernels as TE and TIR.
import type { LoweredKernel, Model, NodeLines } from "relayscope";
import { type Arguments, type Command, CommandError } from "../command.js";
import { reportNote, reportWarning, warnings } from "../diagnostics.js";
import { modelOperand } from "../model.js";
import { layerNameOf, layerNamesOf, NODES_OPTION } from "../naming.js";
import { openRunner, Runner, valueOptions } from "../running.js";
import { stagedModel, stageOptions } from "../stages.js";
import { type Line, printJson, stdout } from "../terminal.js";
import { listSome } from "../words.js";

const forms = ["te", "plain", "inlined", "scheduled"];

export const command: Command = {
  name: "lower",
  summary: "Show each kernel as TE compute definitions and as TIR loops",
  operands: modelOperand,
  options: {
    node: { value: "NAME", repeats: true, help: "Show only this kernel, or those that do this layer's work" },
    te: { help: "Show only the compute definitions" },
    tir: { help: "Show only the loops" },
    step: { value: "STEP", choices: forms.slice(1), repeats: true, help: "Which loops, by default the last" },
    ...NODES_OPTION,
    ...valueOptions,
    ...stageOptions,
  },
  examples: [
    ["The fused kernels of level 3", "model.onnx --opt-level 3"],
    ["An open batch, with the shapes of a run", "model.onnx --opt-level 3 --input image.npy"],
    ["One operator's loops, before and after scheduling", "model.relay --node %0 --tir --step plain --step scheduled"],
  ],
  run,
};

/** `name` is a kernel's, or that of a layer or node in the source, or else in the lowered model. */
function kernelsFor(name: string, kernels: LoweredKernel[], source: Model, lowered: Model): LoweredKernel[] {
  const named = kernels.filter((kernel) => kernel.name === name);
  if (named.length > 0) return named;
  const isNew = !source.nodes.some((node) => node.name === name) && lowered.nodes.some((node) => node.name === name);
  const fate = isNew ? undefined : source.fateOf(name, lowered);
  const workers = fate?.nodes ?? [name];
  const found = kernels.filter(({ nodes, callers }) => [...nodes, ...callers].some((node) => workers.includes(node)));
  if (found.length === 0) throw new CommandError(`${fate?.message ?? `${name} is no operator`}, and is in no kernel`);
  return found;
}

/** With the names of layers in place of those of their nodes. `results` has the last node inside each fused call. */
function inLayers(kernel: LoweredKernel, model: Model, results: Map<string, string>): LoweredKernel {
  const nameOf = (node: string) => layerNameOf(model, node);
  const merged = (lines: NodeLines): NodeLines => {
    const byLayer = new Map<string, number[]>();
    for (const [node, numbers] of Object.entries(lines)) {
      const all = new Set([...(byLayer.get(nameOf(node)) ?? []), ...numbers]);
      byLayer.set(
        nameOf(node),
        [...all].sort((a, b) => a - b),
      );
    }
    return Object.fromEntries(byLayer);
  };
  return {
    ...kernel,
    nodes: layerNamesOf(model, kernel.nodes),
    callers: layerNamesOf(model, kernel.callers),
    lines: { te: merged(kernel.lines.te), tir: merged(kernel.lines.tir) },
    steps: kernel.steps.map((step) => ({ ...step, lines: merged(step.lines) })),
    inputs: kernel.inputs.map((input) => ({
      ...input,
      node: input.node && nameOf(results.get(input.node) ?? input.node),
    })),
    external: kernel.external.map(({ node, op }) => ({ node: nameOf(node), op })),
  };
}

function linesOf({ name, nodes, te, steps }: LoweredKernel, shown: string[]): Line[] {
  const texts = [
    { name: "te", title: "TE", text: te },
    ...steps.map((step) => ({ ...step, title: `TIR, ${step.name}` })),
  ];
  return texts
    .filter((form) => shown.includes(form.name))
    .flatMap(({ title, text }): Line[] => [
      [{ text: `# ${name} (${listSome(nodes)}): ${title}`, style: "cyan" }],
      ...text.trimEnd().split("\n"),
      "",
    ]);
}

const hasValues = (args: Arguments) => args.has("input") || args.has("fill");

/** The model runs only if that may tell a shape. What was not given is generated, since no value is shown. */
async function kernelsOf(model: Model, { opened, inputs, fill, allowUnused }: Runner, args: Arguments) {
  const kernels = await opened.located(() => model.lower());
  if (!hasValues(args) || kernels.every(({ note }) => note === null)) return kernels;
  const trace = await new Runner(opened, inputs, fill ?? 0, allowUnused).run(model);
  return opened.located(() => trace.lower());
}

async function run(args: Arguments): Promise<void> {
  const runner = await openRunner(args);
  const { opened } = runner;
  const model = await stagedModel(opened, args, Object.keys(runner.inputs));
  const all = await kernelsOf(model, runner, args);
  const kernels = await opened.located(() => {
    const chosen = new Set(args.all("node").flatMap((name) => kernelsFor(name, all, opened.model, model)));
    const wanted = args.has("node") ? all.filter((kernel) => chosen.has(kernel)) : all;
    const results = new Map(
      all.flatMap(({ callers, nodes }) => callers.map((call) => [call, nodes[nodes.length - 1]])),
    );
    const asNodes = args.has("nodes") || args.all("node").some((name) => name.startsWith("%"));
    return asNodes ? wanted : wanted.map((kernel) => inLayers(kernel, model, results));
  });
  const skipped = kernels.filter(({ note }) => note !== null).map(({ name }) => name);
  const advice = hasValues(args) ? "" : ". If shapes are open, --shape pins them, and --input or --fill takes a run's";
  if (skipped.length > 0) reportWarning(`not lowered: ${listSome(skipped)}${advice}`);
  if (args.has("json")) return printJson({ kernels, warnings });

  const wantsLoops = args.has("tir") || args.has("step") || !args.has("te");
  const steps = args.has("step") ? args.all("step") : ["scheduled"];
  const shown = [...(args.has("te") || !args.has("tir") ? ["te"] : []), ...(wantsLoops ? steps : [])];
  stdout.print(kernels.flatMap((kernel) => linesOf(kernel, shown)).slice(0, -1));
  if (kernels.length === 0) reportNote("the model calls no operator, and so has no kernels");
  else if (!args.anyOf(stageOptions) && kernels.length > 1 && kernels.every(({ callers }) => callers.length === 0)) {
    reportNote("each operator is a kernel of its own, as written; --opt-level 3 fuses them first");
  }
}
