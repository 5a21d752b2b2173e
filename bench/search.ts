// What choosing precisions costs beside a run.
import type { PrecisionTarget } from "relayscope";
import { countOf } from "./graph.js";
import { buildNetwork } from "./networks.js";
import { noise } from "./random.js";

export interface SearchTimes {
  layers: number;
  kept: number;
  /** In milliseconds. */
  run: number;
  search: number;
}

/** The tolerance is a little below the error with every layer converted, so that there is always a set to find. */
export async function measureSearch(
  url: string,
  network: string,
  to: PrecisionTarget,
  count: number,
): Promise<SearchTimes> {
  const { choosePrecision, init, load }: typeof import("relayscope") = await import(url);
  await init({ threads: 1 });
  const { net, shape } = buildNetwork(network, 1, 1);
  const model = await load(net.encode(net.tensors.slice(-1)));
  const read = (index: number) => ({ input: { dtype: "float32" as const, shape, data: noise(countOf(shape), index) } });
  const first = await choosePrecision(model, [read(0)], { to, tolerance: 1 });
  first.dispose();
  let run = Infinity;
  for (let round = 0; round < 5; round++) {
    const inputs = read(round);
    const start = performance.now();
    (await model.run(inputs, { keep: [] })).dispose();
    run = Math.min(run, performance.now() - start);
  }
  const start = performance.now();
  const study = await choosePrecision(model, { count, read }, { to, tolerance: 0.8 * first.report.before });
  const search = performance.now() - start;
  study.dispose();
  return { layers: model.layers.length, kept: study.report.keep.length, run, search };
}
