// Times one engine on one network. It runs in a Node process or a page that has been started for it alone.
import { startPeer, startRelayscope } from "./engines.js";
import { countOf } from "./graph.js";
import { buildNetwork } from "./networks.js";
import type { Precision } from "./precisions.js";
import { noise } from "./random.js";
import { type Measurement, sampleOf, timeRuns } from "./timing.js";

export { measureChain } from "./chain.js";
export { measureComparison } from "./compare.js";
export { measureGeneration, measurePrompt } from "./generate.js";
export { measureBandwidth, measurePeak } from "./peak.js";
export { measureSearch } from "./search.js";

/** `inspect` keeps every tensor and reads one, `capture` reads them all, and `cold` ends with the first result. */
export type Job = "forward" | "inspect" | "capture" | "cold";

export interface Trial {
  network: string;
  precision: Precision;
  job: Job;
  batch: number;
  depth: number;
  threads: number;
  simd: "relaxed" | "strict";
}

export interface NetworkMeasurement extends Measurement {
  /** Of the convolutions and products, if computed directly. Only Relayscope counts them. */
  multiplyAdds: number;
}

export async function measure(isPeer: boolean, url: string, trial: Trial): Promise<NetworkMeasurement> {
  const { net, shape } = buildNetwork(trial.network, trial.batch, trial.depth, trial.precision);
  const inner = net.tensors.slice(0, -1);
  const result = net.tensors[inner.length];
  const kept = { forward: [], cold: [], inspect: [inner[inner.length >> 1]], capture: inner }[trial.job];
  const keepsAll = kept.length > 0;
  const model = net.encode(isPeer && keepsAll ? net.tensors : [result]);
  const input = { dtype: "float32", shape, data: noise(countOf(shape), 0) } as const;

  const start = performance.now();
  const engine = await (isPeer ? startPeer : startRelayscope)(url, { ...trial, model, keepsAll });
  const run = () => engine.run({ input }, [result, ...kept]);
  const sample = sampleOf((await run())[0]);
  const ms = trial.job === "cold" ? performance.now() - start : await timeRuns(run);
  return { ms, sample, multiplyAdds: await engine.countMultiplyAdds() };
}
