// A language model of SmolLM2-135M's size, in the form that onnxruntime's model builder exports.
import type { Flow } from "./graph.js";
import { type Layers, spreadFor } from "./layers.js";
import { PRECISIONS, type Precision } from "./precisions.js";

export const DECODER = {
  layers: 30,
  width: 576,
  heads: 9,
  cachedHeads: 3,
  headSize: 64,
  hidden: 1536,
  vocabulary: 49152,
};
const POSITIONS = 8192;
const ROTARY_BASE = 100_000;
const NORM = { epsilon: { float: 1e-5 } };

function rotaryTable(net: Layers, wave: (angle: number) => number): string {
  const pairs = DECODER.headSize / 2;
  const angleAt = (i: number) => Math.floor(i / pairs) / ROTARY_BASE ** ((i % pairs) / pairs);
  return net.floats(
    [POSITIONS, pairs],
    Float32Array.from({ length: POSITIONS * pairs }, (_, i) => wave(angleAt(i))),
  );
}

/** The last position and the count of positions, as attention takes them. */
function lengthsOf(net: Layers, mask: string): string[] {
  const last = net.node("Sub", [net.node("ReduceSum", [mask, net.integers([1])], { keepdims: 0 }), net.integers([1])]);
  const count = net.node("Gather", [net.node("Shape", [mask]), net.constant("int64", [], BigInt64Array.of(1n))]);
  return [net.cast(last, "int32"), net.cast(count, "int32")];
}

/**
 * Its inputs are `tokens`, `mask` and `pasts`, and its outputs are float32 logits and then the longer caches.
 * `weightBytes` leaves out the tables of which a step reads only a row.
 */
export function buildDecoder(precision: Precision, layers: number) {
  const { width, heads, cachedHeads, headSize, hidden, vocabulary } = DECODER;
  const net = PRECISIONS[precision].begin();
  const wide = (name: string): Flow => ({ name, channels: width });
  const gain = () => net.weights([width], 0.1, 1);
  const addAndNormalise = (x: Flow, residual: Flow) =>
    net
      .nodeWith(
        [true, false, false, true],
        "com.microsoft.SkipSimplifiedLayerNormalization",
        [residual.name, x.name, gain()],
        NORM,
      )
      .map(wide);

  const tokens = net.declareInput("tokens", "int64", [1, "new"]);
  const lengths = lengthsOf(net, net.declareInput("mask", "int64", [1, "total"]));
  const tables = [rotaryTable(net, Math.cos), rotaryTable(net, Math.sin)];
  const rotaryBytes = net.constantBytes;
  const embeddings = net.weights([vocabulary, width], spreadFor(wide("")));
  // A quantiser gives the last product weights of its own.
  const isTied = precision === net.float;
  const tableBytes = isTied ? rotaryBytes : net.constantBytes;

  const pasts: string[] = [];
  const presents: string[] = [];
  let residual = wide(net.node("Gather", [embeddings, tokens]));
  let x = net.apply("SimplifiedLayerNormalization", residual, [gain()], NORM);
  for (let layer = 0; layer < layers; layer++) {
    const past = ["keys", "values"].map((kind) =>
      net.declareInput(`${kind}${layer}`, net.float, [1, cachedHeads, "past", headSize]),
    );
    const packed = net.product(x, (heads + 2 * cachedHeads) * headSize);
    const [attended, ...present] = net.nodeWith(
      [true, true, true],
      "com.microsoft.GroupQueryAttention",
      [packed.name, "", "", ...past, ...lengths, ...tables],
      { num_heads: heads, kv_num_heads: cachedHeads, do_rotary: 1 },
    );
    pasts.push(...past);
    presents.push(...present);
    [x, residual] = addAndNormalise(net.product(wide(attended), width), residual);
    const gated = net.apply("Mul", net.swish(net.product(x, hidden)), [net.product(x, hidden).name]);
    [x, residual] = addAndNormalise(net.product(gated, width), residual);
  }
  const head = isTied ? net.apply("MatMul", x, [net.node("Transpose", [embeddings])]) : net.product(x, vocabulary);
  const logits = net.float === "float16" ? net.cast(head.name, "float32") : head.name;
  return { net, pasts, outputs: [logits, ...presents], weightBytes: net.constantBytes - tableBytes };
}
