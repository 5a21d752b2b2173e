// relayscope passes: takes a model through TVM's passes, and shows what each does.
import {
  type Comparison,
  compare,
  countCalls,
  type Fate,
  listPasses,
  type Model,
  RelayScopeError,
  type RunOptions,
  type Stage,
  type Trace,
} from "relayscope";
import { type Arguments, type Command, CommandError, signalFinding } from "../command.js";
import { warnings } from "../diagnostics.js";
import { colouredDiff, diffOf } from "../diff.js";
import { expandRanges, modelOperand } from "../model.js";
import { layerNamesOf, NODES_OPTION, nodeNamed } from "../naming.js";
import { openRunner, type Runner, valueOptions } from "../running.js";
import { labelOf, stageOptions, stagesOf } from "../stages.js";
import { table } from "../table.js";
import { type Line, printJson, type Styled, stdout } from "../terminal.js";

export const command: Command = {
  name: "passes",
  summary: "Take a model through TVM's passes, and show what each changes",
  operands: { "[MODEL]": `${modelOperand.MODEL}. Without one, the passes are listed` },
  options: {
    ...stageOptions,
    "opt-level": { ...stageOptions["opt-level"], help: "TVM's level of optimisation, by default 3" },
    diff: { help: "Show each change as a diff; with --stage, only that stage's" },
    node: { value: "NAME", repeats: true, help: "Say what becomes of this layer; %0..%9 is a range" },
    check: { help: "Run each stage that changed, and compare its values with the source's" },
    ...NODES_OPTION,
    ...valueOptions,
  },
  examples: [
    ["Every change at level 3", "model.onnx --diff"],
    ["What becomes of a batch normalisation", "model.relay --params model.params --node %2"],
    ["Level 2, without fusion", "model.relay --params model.params --opt-level 2 --disable FuseOps"],
    ["Whether the values survive", "model.relay --fill 0 --check"],
  ],
  run,
};

type Check = Pick<Comparison, "first" | "summary">;

interface StageReport extends Omit<Stage, "model"> {
  /** As `--stage` takes it. */
  label: string;
  calls: number;
  diff?: string[];
  check?: Check;
}

/** `history` has the stages at which its fate changed. */
type NodeReport = Fate & { name: string; history: { stage: string; message: string }[] };

async function listAll(args: Arguments): Promise<void> {
  const idle = args.anyOf(command.options);
  if (idle) throw new CommandError(`--${idle} needs a MODEL; see \`relayscope passes --help\``);
  const passes = await listPasses();
  if (args.has("json")) return printJson({ passes });
  const rows = passes.map(({ name, optLevel, summary, options }): Styled[] => [
    { text: name, style: "cyan" },
    { text: String(optLevel) },
    { text: [summary, ...options.map((option) => `[${option.name}=${option.default}]`)].join(" ") },
  ]);
  stdout.print(table([{ title: "pass" }, { title: "level", alignRight: true }, { title: "what it does" }], rows));
}

function inLayers({ nodes, holder, kernels, ...rest }: Fate, model: Model): Fate {
  const label = holder === null ? null : (nodeNamed(model, holder)?.label ?? holder);
  return { ...rest, nodes: layerNamesOf(model, nodes), holder: label, kernels: layerNamesOf(model, kernels) };
}

function followNode(stages: Stage[], name: string, asNodes: boolean): NodeReport {
  const source = stages[0].model;
  const asked = asNodes ? (nodeNamed(source, name)?.index ?? name) : name;
  const fates = stages.map(({ model }) => source.fateOf(asked, model));
  const last = fates[fates.length - 1];
  const history = fates.flatMap(({ message }, i) =>
    i > 0 && message !== fates[i - 1].message ? { stage: labelOf(stages, i), message } : [],
  );
  return {
    name,
    ...(asNodes || name.startsWith("%") ? last : inLayers(last, stages[stages.length - 1].model)),
    history,
  };
}

/** Compares stages with the source, both run on one kind of kernels. The source is run when it is first needed. */
function checkerOn(runner: Runner, kernels: RunOptions["kernels"]): (model: Model) => Promise<Check> {
  let source: Trace | undefined;
  return async (model) => {
    source ??= await runner.run(runner.opened.model, { kernels });
    const trace = await runner.run(model, { kernels });
    try {
      const { first, summary } = await compare(source, trace);
      return { first, summary };
    } catch (error) {
      const isBare = model.nodes.length === 0 || trace.outputs.length === 0;
      if (!(isBare && error instanceof RelayScopeError && error.code === "name")) throw error;
      return { first: null, summary: "Nothing is left to compare: the result is not computed." };
    } finally {
      trace.dispose();
    }
  };
}

async function addChecks(runner: Runner, stages: Stage[], reports: StageReport[]): Promise<void> {
  const [onFast, onPlain] = [checkerOn(runner, "fast"), checkerOn(runner, "reference")];
  for (const [index, { model, changed }] of stages.entries()) {
    if (!changed) continue;
    let check = await onFast(model);
    // Constants are folded by the plain kernels, whose rounding is not the fast ones'. That is no fault of a pass.
    if (check.first !== null) check = await onPlain(model);
    reports[index].check = check;
    if (check.first !== null) signalFinding();
  }
}

const columns = [{ title: "stage" }, { title: "calls", alignRight: true }, { title: "what it did" }];

function cellsOf({ label, calls, changed, summary, check }: StageReport, index: number): Styled[] {
  const isIdle = index > 0 && !changed;
  return [
    { text: label, style: isIdle ? "dim" : "cyan" },
    { text: String(calls), style: isIdle ? "dim" : undefined },
    isIdle
      ? { text: "No change.", style: "dim" }
      : { text: check?.summary ?? summary, style: check?.first ? "red" : undefined },
  ];
}

function linesOf(reports: StageReport[], nodes: NodeReport[]): Line[] {
  const diffs = reports.flatMap(({ label, diff }): Line[] => {
    if (!diff) return [];
    const isVisible = diff.some((line) => /^[+-]/.test(line));
    return [
      "",
      [{ text: `=== ${label}`, style: "bold" }],
      ...(isVisible ? colouredDiff(diff) : ["The text is the same."]),
    ];
  });
  const fates = nodes.flatMap(({ message, history }): Line[] => [
    "",
    ...(history.length > 0 ? history.map((step) => `After ${step.stage}: ${step.message}`) : [message]),
  ]);
  const hint: Line = [{ text: "--diff shows the changes, and --node NAME what becomes of a layer.", style: "dim" }];
  return [
    ...table(columns, reports.map(cellsOf)),
    ...diffs,
    ...fates,
    ...(diffs.length + fates.length > 0 ? [] : ["", hint]),
  ];
}

async function run(args: Arguments): Promise<void> {
  if (args.operands.length === 0) return listAll(args);
  const runner = await openRunner(args);
  const { model, located } = runner.opened;
  const stages = await stagesOf(runner.opened, args, Object.keys(runner.inputs));
  const reports = stages.map(({ model: staged, ...stage }, index): StageReport => {
    const wantsDiff =
      args.has("diff") && (args.has("stage") ? index > 0 && index === stages.length - 1 : stage.changed);
    const diff = wantsDiff ? diffOf(stages[index - 1].model, staged) : undefined;
    return { label: labelOf(stages, index), ...stage, calls: countCalls(staged), diff };
  });
  const followed = expandRanges(args.all("node"), model.nodes.length);
  const nodes = await located(() => followed.map((name) => followNode(stages, name, args.has("nodes"))));
  if (args.has("check")) await addChecks(runner, stages, reports);
  if (args.has("json")) printJson({ stages: reports, nodes, warnings });
  else stdout.print(linesOf(reports, nodes));
}
