// Times one engine on the language model: reading a prompt, or generating a token at a time.
import type { Tensor } from "relayscope";
import { buildDecoder, DECODER } from "./decoder.js";
import { startPeer, startRelayscope } from "./engines.js";
import { countOf, type FloatType } from "./graph.js";
import type { Precision } from "./precisions.js";
import { noise, toHalves } from "./random.js";
import { type Measurement, median, sampleOf, timeRuns } from "./timing.js";

export interface DecoderTrial {
  precision: Precision;
  layers: number;
  /** The tokens in the prompt, or in the cache before the first step. */
  tokens: number;
}

export interface Generation extends Measurement {
  /** What a step reads, and all that the model holds. */
  weightBytes: number;
  modelBytes: number;
  /** After the steps. */
  usedBytes: number;
}

const STEPS = 16;
const WARMING_STEPS = 3;

function randomCache(dtype: FloatType, tokens: number, seed: number): Tensor {
  const shape = [1, DECODER.cachedHeads, tokens, DECODER.headSize];
  const values = noise(countOf(shape), seed);
  return dtype === "float16" ? { dtype, shape, data: toHalves(values) } : { dtype, shape, data: values };
}

function rowOf(length: number, valueAt: (index: number) => number): Tensor {
  return { dtype: "int64", shape: [1, length], data: BigInt64Array.from({ length }, (_, i) => BigInt(valueAt(i))) };
}

async function startDecoder(isPeer: boolean, url: string, { precision, layers }: DecoderTrial) {
  const { net, pasts, outputs, weightBytes } = buildDecoder(precision, layers);
  const setup = { model: net.encode(outputs), threads: 1, simd: "relaxed", keepsAll: false } as const;
  const engine = await (isPeer ? startPeer : startRelayscope)(url, setup);
  /** The tokens follow from their positions, so that both engines read the same text. */
  const extend = (caches: Tensor[], count: number) => {
    const past = caches[0].shape[2];
    const tokens = rowOf(count, (i) => ((past + i + 1) * 7919) % DECODER.vocabulary);
    const named = Object.fromEntries(pasts.map((name, i) => [name, caches[i]]));
    return engine.run({ tokens, mask: rowOf(past + count, () => 1), ...named }, outputs);
  };
  const cachesOf = (tokens: number) => pasts.map((_, seed) => randomCache(net.float, tokens, seed));
  return { engine, extend, cachesOf, weightBytes, modelBytes: net.constantBytes };
}

export async function measurePrompt(isPeer: boolean, url: string, trial: DecoderTrial): Promise<Measurement> {
  const { extend, cachesOf } = await startDecoder(isPeer, url, trial);
  const empty = cachesOf(0);
  const [logits] = await extend(empty, trial.tokens);
  return { sample: sampleOf(logits), ms: await timeRuns(() => extend(empty, trial.tokens)) };
}

/** Each step is given the caches that the one before it gave, so no two have the same shapes. */
export async function measureGeneration(isPeer: boolean, url: string, trial: DecoderTrial): Promise<Generation> {
  const { engine, extend, cachesOf, weightBytes, modelBytes } = await startDecoder(isPeer, url, trial);
  let caches = cachesOf(trial.tokens);
  let sample: number[] = [];
  const times: number[] = [];
  while (times.length < STEPS) {
    const start = performance.now();
    const [logits, ...longer] = await extend(caches, 1);
    times.push(performance.now() - start);
    caches = longer;
    sample = sampleOf(logits);
  }
  return { ms: median(times.slice(WARMING_STEPS)), sample, weightBytes, modelBytes, usedBytes: engine.usedBytes() };
}
