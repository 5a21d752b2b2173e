// What a comparison costs beside a run.
import { countOf } from "./graph.js";
import { buildNetwork } from "./networks.js";
import { noise } from "./random.js";

/** In milliseconds. */
export interface ComparisonTimes {
  run: number;
  compare: number;
  isolate: number;
}

/** The other side is a trace of the same model, on an input that differs by rounding. */
export async function measureComparison(url: string, network: string, depth: number): Promise<ComparisonTimes> {
  const { compare, init, load }: typeof import("relayscope") = await import(url);
  await init({ threads: 1 });
  const { net, shape } = buildNetwork(network, 1, depth);
  const model = await load(net.encode(net.tensors.slice(-1)));
  const input = noise(countOf(shape), 0);
  const run = (data: Float32Array) => model.run({ input: { dtype: "float32", shape, data } });
  const ours = await run(input);
  const theirs = await run(input.map((value) => value * (1 + 2 ** -22)));
  const jobs = [
    async () => (await run(input)).dispose(),
    () => compare(ours, theirs),
    () => compare(ours, theirs, { isolate: true }),
  ];
  // The jobs take turns, so that a busy machine slows them all.
  const times = jobs.map((): number[] => []);
  for (let round = 0; round < 5; round++) {
    for (const [index, job] of jobs.entries()) {
      const start = performance.now();
      await job();
      times[index].push(performance.now() - start);
    }
  }
  const medians = times.map((list) => list.toSorted((a, b) => a - b)[list.length >> 1]);
  return { run: medians[0], compare: medians[1], isolate: medians[2] };
}
