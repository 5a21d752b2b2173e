// Relayscope and its peer behind one interface.
import type { Tensor } from "relayscope";

export interface Setup {
  model: Uint8Array;
  threads: number;
  simd: "relaxed" | "strict";
  /** Whether Relayscope keeps every tensor. The peer can only give those that are the model's outputs. */
  keepsAll: boolean;
}

export interface Engine {
  /** Unless it keeps all, `reads` are the outputs of the model. */
  run(inputs: Record<string, Tensor>, reads: string[]): Promise<Tensor[]>;
  // The peer gives 0 for these.
  countMultiplyAdds(): Promise<number>;
  usedBytes(): number;
}

export async function startRelayscope(url: string, { model: bytes, threads, simd, keepsAll }: Setup): Promise<Engine> {
  const api: typeof import("relayscope") = await import(url);
  const build = await api.init({ threads, simd });
  if (build.threads !== threads) throw new Error(`asked for ${threads} threads, but got ${build.threads}`);
  const model = await api.load(bytes);
  return {
    async run(inputs, reads) {
      const trace = await model.run(inputs, { keep: keepsAll ? "all" : [] });
      const tensors = keepsAll ? reads.map((name) => trace.get(name)) : trace.outputs;
      trace.dispose();
      return tensors;
    },
    countMultiplyAdds: async () => (await model.run({}, { fill: 0, keep: [] })).profile().total.multiplyAdds,
    usedBytes: () => api.memoryUsage().used,
  };
}

export async function startPeer(url: string, { model, threads }: Setup): Promise<Engine> {
  const ort: typeof import("onnxruntime-web") = await import(url);
  ort.env.wasm.numThreads = threads;
  const session = await ort.InferenceSession.create(model, { logSeverityLevel: 4 });
  return {
    async run(inputs, reads) {
      const feeds = Object.entries(inputs).map(([name, { dtype, data, shape }]) => [
        name,
        new ort.Tensor(dtype as "float32", data as Float32Array, shape),
      ]);
      const results = await session.run(Object.fromEntries(feeds), reads);
      return reads
        .map((name) => results[name])
        .map(({ type, dims, data }) => ({ dtype: type, shape: dims, data }) as Tensor);
    },
    countMultiplyAdds: async () => 0,
    usedBytes: () => 0,
  };
}
