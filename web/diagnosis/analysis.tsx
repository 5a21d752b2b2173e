// Asks the worker about the latest run, for a view that is open.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { JobControls } from "../logic/engine.js";
import { sentence } from "../logic/words.js";
import { Button } from "../ui/buttons.js";
import { useLatest } from "../ui/outcome.js";
import type { ViewProps } from "../ui/props.js";
import { useJob } from "./job.js";

interface Props<Answer> extends ViewProps {
  ask(request: { run: number; nodes: boolean }, controls: JobControls): Promise<Answer | undefined>;
  children(answer: Answer, run: number): ComponentChildren;
}

export function Analysis<Answer>({ store, ask, children }: Props<Answer>) {
  const { latest, busy } = store.runs;
  const run = latest.value?.failed ? undefined : latest.value?.id;
  const nodes = store.showsNodes.value;
  const [cancelledRun, setCancelledRun] = useState<number>();
  const isCancelled = run !== undefined && run === cancelledRun;
  const start = (controls: JobControls) =>
    run === undefined || isCancelled
      ? undefined
      : ask({ run, nodes }, controls).then((answer) => answer && { answer, run });
  const { outcome, progress } = useJob(start, [run, nodes, isCancelled]);
  const { value, error } = useLatest(outcome);
  if (run === undefined && !busy.value) return <p class="drawer-note">This appears once the model runs.</p>;
  if (progress || isCancelled) {
    return (
      <p class="drawer-note analysis-status">
        <span role="status">{isCancelled ? "The analysis was cancelled." : "Going through the run…"}</span>
        {progress && <progress aria-label="Progress of the analysis" value={progress.done} max={progress.total} />}
        <Button onClick={() => setCancelledRun(isCancelled ? undefined : run)}>
          {isCancelled ? "Start again" : "Cancel"}
        </Button>
      </p>
    );
  }
  if (!value) return <p class="drawer-note">{error === undefined ? "Going through the run…" : sentence(error)}</p>;
  return <>{children(value.answer, value.run)}</>;
}
