// A run's passes, as the page lists them.
import { indexOfStage, type Model, type Scene, type SceneRun } from "relayscope";
import type { Pipeline } from "../protocol.js";

const notOperators = new Set(["fn", "call", "tuple", "field", "constant"]);
const countCalls = ({ nodes }: Model) => nodes.filter(({ op }) => !notOperators.has(op)).length;

export function describePipeline(run: SceneRun, scene: Scene): Pipeline {
  const stages = run.stages();
  return {
    current: indexOfStage(stages, scene.stage),
    stages: stages.map(({ pass, summary, changed, model }, index) => ({
      pass,
      occurrence: stages.slice(0, index + 1).filter((stage) => stage.pass === pass).length,
      summary,
      changed,
      calls: countCalls(model),
    })),
  };
}
