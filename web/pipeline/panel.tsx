// The model after each pass.
import { useOutcome } from "../share/outcome.js";
import type { ViewProps } from "../views/app.js";
import { StageList } from "./stage-list.js";

export function PipelinePanel({ store }: ViewProps) {
  const run = store.runs.latest.value;
  const { value } = useOutcome(() => run && store.engine.call("pipeline", { run: run.id }), [run]);
  return <div class="pipeline">{value && <StageList store={store} pipeline={value} />}</div>;
}
