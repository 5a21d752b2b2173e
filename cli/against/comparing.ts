// relayscope compare --against: runs the model on another engine too.
import { compareAgainst, type EngineComparison } from "relayscope";
import { type Arguments, CommandError, signalFinding } from "../command.js";
import { tolerancesOf } from "../comparing.js";
import { comparisonAsData, comparisonSections } from "../comparison-report.js";
import { warnings } from "../diagnostics.js";
import { withProgress } from "../progress.js";
import { openRunner } from "../running.js";
import { stageOptions } from "../stages.js";
import { type Line, printJson, stdout } from "../terminal.js";
import { listSome } from "../words.js";
import { deferringSignals } from "../writing.js";
import { subjectOf, withEngine } from "./options.js";

const FOR_REFERENCES = ["mapping", "layout", "other-params", "kernels", "nodes", ...Object.keys(stageOptions)];
const PHASES = { ours: "Running", untouched: "Running the engine", exposed: "Exposing layers", bisecting: "Bisecting" };
const MOST_LAYERS = 20;
const STYLES = { agrees: "green", partial: "yellow", differs: "red" } as const;

function hiddenLines({ hidden }: Pick<EngineComparison, "hidden">): Line[] {
  if (!hidden) return [];
  return [
    [
      {
        text: "Each layer that was exposed agrees. These differ when the engine may optimise them together:",
        style: "bold",
      },
    ],
    ["  ", { text: listSome(hidden.layers, MOST_LAYERS), style: "cyan" }],
    hidden.summary,
  ];
}

function nextSteps({ hidden }: Pick<EngineComparison, "hidden">, args: Arguments): string[] {
  return [
    `\`relayscope reduce --against ${args.text("against")} --out FOLDER\`, with this model and its values, writes a small reproducer`,
    ...(hidden ? ["--optimization disabled, basic or extended shows which level of optimisation holds the fault"] : []),
  ];
}

export async function compareWithEngine(args: Arguments): Promise<void> {
  if (args.operands.length > 1)
    throw new CommandError("--against takes the place of a REFERENCE; give one or the other");
  const stray = FOR_REFERENCES.find((option) => args.has(option));
  if (stray) throw new CommandError(`--${stray} cannot go with --against`);
  const tolerances = tolerancesOf(args);
  const runner = await openRunner(args);
  const [model, inputs] = await subjectOf(runner, args);
  const options = { ...tolerances, isolate: args.has("isolate"), fill: runner.fill };
  const {
    tensors: _tensors,
    outputTensors: _outputs,
    ...result
  } = await deferringSignals((signal) =>
    withEngine(args, (engine) =>
      withProgress((show) =>
        runner.opened.located(() =>
          compareAgainst(model, inputs, engine, {
            ...options,
            signal,
            onProgress: show && (({ stage, done, total }) => show({ done, total, phase: PHASES[stage] })),
          }),
        ),
      ),
    ),
  );
  if (result.status === "differs" || result.rows.length === 0) signalFinding();
  const generated = [...runner.generated];
  if (args.has("json"))
    return printJson({ ...comparisonAsData(result), generated, companions: [...runner.companions.values()], warnings });
  const engine = { unchecked: result.unchecked, details: hiddenLines(result), steps: nextSteps(result, args) };
  const sections = args.has("quiet")
    ? []
    : comparisonSections(result, { all: args.has("all"), generated, hasReference: false, engine });
  stdout.printSections([...sections, [[{ text: result.summary, style: STYLES[result.status] }]]]);
}
