// Statistics of a tensor that no trace holds.

import { startedEngine } from "./init.js";
import { addEntries } from "./inputs.js";
import type { Stats, TensorInput } from "./types.js";

/** The summary that `trace.stats` gives, of any tensor. The runtime must have been started. */
export function statsOf(tensor: TensorInput): Stats {
  const engine = startedEngine("statsOf");
  return engine.holding((hold) => {
    const record = addEntries(engine, hold(new engine.native.Record()), [["the tensor", tensor]], () => undefined);
    return engine.take(engine.native.statsOfTensor(record));
  });
}
