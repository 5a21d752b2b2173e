// Waiting for a promise in a view.
import { useEffect, useMemo, useState } from "preact/hooks";

export interface Outcome<Value> {
  value?: Value;
  error?: string;
}

/** Empty while it waits: what came of earlier `inputs` is never given for later ones. */
export function useOutcome<Value>(start: () => Promise<Value> | undefined, inputs: unknown[]): Outcome<Value> {
  const promise = useMemo(start, inputs);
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

/** The library's messages are clauses. */
export function sentence(message: string): string {
  return message.replace(/^(the|this|a|files) /, (word) => word[0].toUpperCase() + word.slice(1)).replace(/\.?$/, ".");
}
