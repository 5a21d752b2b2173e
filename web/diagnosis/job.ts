// An analysis that a view has asked the worker for.
import { useEffect, useMemo, useState } from "preact/hooks";
import type { JobControls } from "../logic/engine.js";
import type { Progress } from "../protocol.js";
import { useOutcome } from "../ui/outcome.js";

/** It is cancelled when `inputs` change or the view goes. It has `progress` once it has taken a while, until it ends. */
export function useJob<Value>(start: (controls: JobControls) => Promise<Value> | undefined, inputs: unknown[]) {
  const controller = useMemo(() => new AbortController(), inputs);
  const [reported, setReported] = useState<{ controller: AbortController; progress: Progress }>();
  useEffect(() => () => controller.abort(), [controller]);
  const onProgress = (progress: Progress) => setReported({ controller, progress });
  const outcome = useOutcome(() => start({ signal: controller.signal, onProgress }), [controller]);
  const isUnderWay = reported?.controller === controller && outcome.value === undefined && outcome.error === undefined;
  return { outcome, progress: isUnderWay ? reported.progress : undefined };
}
