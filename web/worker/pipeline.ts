// A run's passes, as the page shows them.
import { diffArrays } from "diff";
import { indexOfStage, type Model, RelayScopeError, type Scene, type SceneRun } from "relayscope";
import type { ListingLine, Pipeline } from "../protocol.js";
import { printedLines } from "./lines.js";
import { largestDifference } from "./summaries.js";

/** Beyond this many differing lines a diff is slow to find, and shows nothing that the two texts do not. */
const mostEdits = 4000;
const notOperators = new Set(["fn", "call", "tuple", "field", "constant"]);

const countCalls = ({ nodes }: Model) => nodes.filter(({ op }) => !notOperators.has(op)).length;

/** Without the version, and with a constant as its type: its number changes whenever an earlier one goes. */
function relayLines(model: Model): ListingLine[] {
  const text = model.toText({ types: false, metadata: false }).trimEnd();
  const nodes = new Map(printedLines(model, text).map(({ line, name }) => [line, name]));
  const brief = (line: string) => line.replace(/meta\[relay\.Constant\]\[\d+\] \/\* ty=(.*?) \*\//g, "const $1");
  return text
    .split("\n")
    .flatMap((line, i) => (line.startsWith("#[") ? [] : { text: brief(line), node: nodes.get(i + 1) }));
}

function diffOf(before: ListingLine[], after: ListingLine[]): ListingLine[] {
  const texts = (lines: ListingLine[]) => lines.map(({ text }) => text);
  const changes = diffArrays(texts(before), texts(after), { maxEditLength: mostEdits });
  let [old, next] = [0, 0];
  const marked = changes?.flatMap(({ added, removed, count }): ListingLine[] => {
    const lines = removed ? before.slice(old, old + count) : after.slice(next, next + count);
    if (!added) old += count;
    if (!removed) next += count;
    if (removed) return lines.map(({ text }) => ({ text, mark: "removed" }));
    return added ? lines.map((line) => ({ ...line, mark: "added" })) : lines;
  });
  return marked ?? after;
}

export function describePipeline({ stages: stagesOf, source, trace, original }: SceneRun, scene: Scene): Pipeline {
  const stages = stagesOf();
  const current = indexOfStage(stages, scene.stage);
  const relay = relayLines(stages[current].model);
  const ranWhole = source !== undefined && scene.until.length === 0;
  return {
    current,
    stages: stages.map(({ pass, summary, changed, model }, index) => ({
      pass,
      occurrence: stages.slice(0, index + 1).filter((stage) => stage.pass === pass).length,
      summary,
      changed,
      calls: countCalls(model),
    })),
    relay: stages[current].changed ? diffOf(relayLines(stages[current - 1].model), relay) : relay,
    drift: ranWhole ? largestDifference(source.trace.outputs, (original ?? trace).outputs) : undefined,
  };
}

/** What became of a node of the source or, for one that a pass made, where it came from. */
export function describeLineage({ source, model }: SceneRun, name: string): string | undefined {
  try {
    return source?.model.fateOf(name, model).message;
  } catch (error) {
    if (!(error instanceof RelayScopeError) || !model.nodes.some((node) => node.name === name)) throw error;
    const sources = model.sourcesOf(name).map((node) => node.name);
    return `${name} is new${sources.length > 0 ? `, and came from ${sources.join(", ")}` : ""}`;
  }
}
