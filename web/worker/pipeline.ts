// A run's passes, as the page shows them.
import { countCalls, type Model, RelayScopeError, type Scene, type SceneRun } from "relayscope";
import { briefLines, diffLines, occurrenceOf } from "../../common/stages.js";
import type { ListingLine, Pipeline } from "../protocol.js";

function relayLines(model: Model): ListingLine[] {
  const { text, lines } = model.toListing();
  const nodes = new Map(model.nodes.map(({ name }) => [lines.get(name), [name]]));
  return briefLines(text.trimEnd()).map(({ text, line }) => ({ text, nodes: nodes.get(line) }));
}

export function describePipeline(
  { stages: stagesOf, model: run, source, trace, original }: SceneRun,
  scene: Scene,
): Pipeline {
  const stages = stagesOf();
  const current = source ? stages.findIndex(({ model }) => model === run) : 0;
  const relay = relayLines(stages[current].model);
  const ranWhole = source !== undefined && scene.until.length === 0;
  return {
    current,
    stages: stages.map(({ pass, summary, changed, model }, index) => ({
      pass,
      occurrence: occurrenceOf(stages, index),
      summary,
      changed,
      calls: countCalls(model),
    })),
    relay: stages[current].changed ? (diffLines(relayLines(stages[current - 1].model), relay) ?? relay) : relay,
    drift: ranWhole ? source.trace.largestDifference(original ?? trace) : undefined,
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
