// Waiting for a promise in a view.
import { useEffect, useMemo, useRef, useState } from "preact/hooks";

export interface Outcome<Value> {
  value?: Value;
  error?: string;
}

/** An effect runs after the paint, and a rejection before then would be reported as unhandled. */
function handled<Value>(promise: Promise<Value> | undefined): Promise<Value> | undefined {
  promise?.catch(() => {});
  return promise;
}

/** Empty while it waits: what came of earlier `inputs` is never given for later ones. */
export function useOutcome<Value>(start: () => Promise<Value> | undefined, inputs: unknown[]): Outcome<Value> {
  const promise = useMemo(() => handled(start()), inputs);
  const [settled, setSettled] = useState<Outcome<Value> & { promise: Promise<Value> }>();
  useEffect(() => {
    let isWanted = true;
    promise?.then(
      (value) => isWanted && setSettled({ promise, value }),
      (error: Error) => isWanted && setSettled({ promise, error: error.message }),
    );
    return () => {
      isWanted = false;
    };
  }, [promise]);
  return settled && settled.promise === promise ? settled : {};
}

/** The last answer stays until the next is there, so that nothing flickers and the focus stays where it is. */
export function useLatest<Value>(outcome: Outcome<Value>): Outcome<Value> {
  const latest = useRef(outcome);
  if (outcome.value !== undefined || outcome.error !== undefined) latest.current = outcome;
  return latest.current;
}

/** For work that the user starts. It is working until it has failed or given a value. */
export function useTask<Value>(): Outcome<Value> & { isWorking: boolean; start(task: Promise<Value>): void } {
  const [task, setTask] = useState<Promise<Value>>();
  const { value, error } = useOutcome(() => task, [task]);
  const isWorking = task !== undefined && value === undefined && error === undefined;
  return { value, error, isWorking, start: (promise) => setTask(handled(promise)) };
}
