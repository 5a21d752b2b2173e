// Asks the worker about the latest run, for a view that is open.
import type { ComponentChildren } from "preact";
import { sentence } from "../logic/words.js";
import { useLatest, useOutcome } from "../ui/outcome.js";
import type { ViewProps } from "../ui/props.js";

interface Props<Answer> extends ViewProps {
  ask(request: { run: number; nodes: boolean }): Promise<Answer>;
  children(answer: Answer, run: number): ComponentChildren;
}

export function Analysis<Answer>({ store, ask, children }: Props<Answer>) {
  const { latest, busy } = store.runs;
  const run = latest.value?.failed ? undefined : latest.value?.id;
  const nodes = store.showsNodes.value;
  const start = () => (run === undefined ? undefined : ask({ run, nodes }).then((answer) => ({ answer, run })));
  const { value, error } = useLatest(useOutcome(start, [run, nodes]));
  if (run === undefined && !busy.value) return <p class="drawer-note">This appears once the model runs.</p>;
  if (!value) return <p class="drawer-note">{error === undefined ? "Going through the run…" : sentence(error)}</p>;
  return <>{children(value.answer, value.run)}</>;
}
