// Times one engine on one network. It runs in a Node process or a page that has been started for it alone.
import { noise } from "./graph.js";
import { buildNetwork } from "./networks.js";

export { measureChain } from "./chain.js";
export { measureComparison } from "./compare.js";
export { measurePeak } from "./peak.js";

/** `inspect` keeps every tensor and reads one, `capture` reads them all, and `cold` ends with the first result. */
export type Job = "forward" | "inspect" | "capture" | "cold";

export interface Trial {
  network: string;
  job: Job;
  batch: number;
  depth: number;
  threads: number;
  simd: "relaxed" | "strict";
}

export interface Measurement {
  ms: number;
  /** The start of the result, by which to tell that both engines computed the same. */
  sample: number[];
  /** Of the convolutions and products, if computed directly. Only Relayscope counts them. */
  multiplyAdds: number;
}

interface Task {
  shape: number[];
  model: Uint8Array;
  /** The result first, and then what else is read. */
  reads: string[];
}

interface Engine {
  run(input: Float32Array): Promise<Float32Array>;
  countMultiplyAdds(): Promise<number>;
}

async function startRelayscope(
  url: string,
  { job, threads, simd }: Trial,
  { shape, model: bytes, reads }: Task,
): Promise<Engine> {
  const api: typeof import("relayscope") = await import(url);
  const build = await api.init({ threads, simd });
  if (build.threads !== threads) throw new Error(`asked for ${threads} threads, but got ${build.threads}`);
  const model = await api.load(bytes);
  const run = async (data: Float32Array) => {
    const trace = await model.run(
      { input: { dtype: "float32", shape, data } },
      { keep: job === "inspect" || job === "capture" ? "all" : [] },
    );
    const [result] = reads.map((name) => trace.get(name).data);
    trace.dispose();
    return result as Float32Array;
  };
  const countMultiplyAdds = async () => (await model.run({}, { fill: 0, keep: [] })).profile().total.multiplyAdds;
  return { run, countMultiplyAdds };
}

async function startPeer(url: string, { threads }: Trial, { shape, model, reads }: Task): Promise<Engine> {
  const ort: typeof import("onnxruntime-web") = await import(url);
  ort.env.wasm.numThreads = threads;
  const session = await ort.InferenceSession.create(model, { logSeverityLevel: 4 });
  const run = async (data: Float32Array) =>
    (await session.run({ input: new ort.Tensor("float32", data, shape) }, reads))[reads[0]].data as Float32Array;
  return { run, countMultiplyAdds: async () => 0 };
}

/** The median, after warming up. */
async function timeRuns(run: () => Promise<unknown>): Promise<number> {
  for (const end = performance.now() + 500; performance.now() < end; ) await run();
  const times: number[] = [];
  for (const end = performance.now() + 1000; times.length < 3 || performance.now() < end; ) {
    const start = performance.now();
    await run();
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[times.length >> 1];
}

export async function measure(isPeer: boolean, url: string, trial: Trial): Promise<Measurement> {
  const net = buildNetwork(trial.network, trial.batch, trial.depth);
  const inner = net.tensors.slice(0, -1);
  const result = net.tensors[inner.length];
  const kept = { forward: [], cold: [], inspect: [inner[inner.length >> 1]], capture: inner }[trial.job];
  // The peer can only give a tensor that is one of the model's outputs.
  const model = net.encode(isPeer && kept.length > 0 ? net.tensors : [result]);
  const input = noise(
    net.inputShape.reduce((a, b) => a * b),
    0,
  );

  const start = performance.now();
  const engine = await (isPeer ? startPeer : startRelayscope)(url, trial, {
    shape: net.inputShape,
    model,
    reads: [result, ...kept],
  });
  const sample = Array.from((await engine.run(input)).subarray(0, 500));
  const ms = trial.job === "cold" ? performance.now() - start : await timeRuns(() => engine.run(input));
  return { ms, sample, multiplyAdds: await engine.countMultiplyAdds() };
}
