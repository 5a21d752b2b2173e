// The same layers in each precision, in the forms that onnxruntime's quantisers and its float16 converter give them.
import { type Attributes, countOf, type Flow } from "./graph.js";
import { Layers, spreadFor } from "./layers.js";
import { noise, randomBytes } from "./random.js";

/** Products of 8-bit weights with activations that are quantised as they come. */
class DynamicLayers extends Layers {
  readonly #quantised = new Map<string, string[]>();

  override product(x: Flow, channels: number): Flow {
    const parts = this.#quantised.get(x.name) ?? this.nodeWith([true, true, true], "DynamicQuantizeLinear", [x.name]);
    this.#quantised.set(x.name, parts);
    const [levels, scale, zeroPoint] = parts;
    const weights = this.constant("int8", [x.channels, channels], randomBytes(x.channels * channels, this.seed));
    const sums = this.node("MatMulInteger", [levels, weights, zeroPoint, this.constant("int8", [], Int8Array.of(0))]);
    const scales = this.node("Mul", [scale, this.scalar(spreadFor(x) / 128)]);
    return { name: this.node("Mul", [this.cast(sums, "float32"), scales]), channels };
  }
}

const BLOCK = 32;

/** Products with 4-bit weights, which have a scale for each block. */
class BlockLayers extends Layers {
  override product(x: Flow, channels: number): Flow {
    const blocks = [channels, x.channels / BLOCK];
    const shape = [...blocks, BLOCK / 2];
    const levels = this.constant("uint8", shape, randomBytes(countOf(shape), this.seed));
    // The quantiser gives a scale the sign that maps the largest weight to the lowest level, so the signs are mixed.
    const step = spreadFor(x) / 8;
    const scales = noise(countOf(blocks), this.seed).map((value) => step * (0.75 * Math.sign(value) + value / 2));
    const attributes = { K: x.channels, N: channels, bits: 4, block_size: BLOCK };
    return {
      ...this.apply("com.microsoft.MatMulNBits", x, [levels, this.floats(blocks, scales)], attributes),
      channels,
    };
  }
}

/** The activations of these random networks stay within about 4 of zero. */
const ACTIVATION_STEP = 1 / 32;

/** Each activation passes through `QuantizeLinear` and `DequantizeLinear`. Weights have a scale for each channel. */
class QdqLayers extends Layers {
  readonly #rounded = new Map<string, string>();
  readonly #unsigned = new Set<string>();
  /** Of the latest filter. */
  #steps: Float32Array = new Float32Array();

  override filter(shape: number[], spread: number, axis: number): string {
    this.#steps = noise(shape[axis], this.seed, spread / 512, spread / 128);
    const levels = this.constant("int8", shape, randomBytes(countOf(shape), this.seed));
    const zeroPoints = this.constant("int8", [shape[axis]], new Int8Array(shape[axis]));
    return this.node("DequantizeLinear", [levels, this.floats([shape[axis]], this.#steps), zeroPoints], { axis });
  }

  override bias(channels: number): string {
    const steps = this.#steps.map((step) => step * ACTIVATION_STEP);
    const levels = Int32Array.from(noise(channels, this.seed, 0.1), (value, i) => value / steps[i]);
    const zeroPoints = this.constant("int32", [channels], new Int32Array(channels));
    const operands = [this.constant("int32", [channels], levels), this.floats([channels], steps), zeroPoints];
    return this.node("DequantizeLinear", operands, { axis: 0 });
  }

  /** A quantiser whose lowest level is zero does its work. */
  override relu(x: Flow): Flow {
    this.#unsigned.add(x.name);
    return x;
  }

  override add(x: Flow, other: Flow): Flow {
    return super.add(x, this.#round(other));
  }

  override apply(op: string, x: Flow, others: string[] = [], attributes: Attributes = {}): Flow {
    const result = super.apply(op, this.#round(x), others, attributes);
    if (others.length === 0 && this.#unsigned.has(x.name)) this.#unsigned.add(result.name);
    return result;
  }

  #round({ name, channels }: Flow): Flow {
    let rounded = this.#rounded.get(name);
    if (rounded === undefined) {
      const zeroPoint = this.constant("uint8", [], Uint8Array.of(this.#unsigned.has(name) ? 0 : 128));
      const grid = [this.scalar(ACTIVATION_STEP), zeroPoint];
      rounded = this.node("DequantizeLinear", [this.node("QuantizeLinear", [name, ...grid]), ...grid]);
      this.#rounded.set(name, rounded);
    }
    return { name: rounded, channels };
  }
}

/**
 * `tolerance` is how far the engines' results may be apart, as a share of the largest value. The peer does not round to
 * float16 between nodes, and with 8-bit activations one tie that is rounded otherwise moves all that follows by a level.
 */
export const PRECISIONS = {
  float32: { begin: () => new Layers("float32"), tolerance: 1e-3 },
  float16: { begin: () => new Layers("float16"), tolerance: 2e-2 },
  int8: { begin: () => new DynamicLayers("float32"), tolerance: 1e-1 },
  QDQ: { begin: () => new QdqLayers("float32"), tolerance: 5e-2 },
  "4-bit": { begin: () => new BlockLayers("float32"), tolerance: 1e-3 },
  "4-bit and float16": { begin: () => new BlockLayers("float16"), tolerance: 2e-2 },
};

export type Precision = keyof typeof PRECISIONS;
