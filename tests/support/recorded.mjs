// The tensors of recorded cases: reading them, and judging a result against one.
import assert from "node:assert/strict";

const ARRAYS = {
  bool: Uint8Array,
  uint8: Uint8Array,
  uint16: Uint16Array,
  uint32: Uint32Array,
  uint64: BigUint64Array,
  int8: Int8Array,
  int16: Int16Array,
  int32: Int32Array,
  int64: BigInt64Array,
  float16: Uint16Array,
  float32: Float32Array,
  float64: Float64Array,
};

export function decodeTensor({ dtype, shape, data }) {
  return { dtype, shape, data: new ARRAYS[dtype](new Uint8Array(Buffer.from(data, "base64")).buffer) };
}

function widenHalf(bits) {
  const exponent = (bits >> 10) & 0x1f;
  const fraction = (bits & 0x3ff) / 0x400;
  const finite = exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15);
  const size = exponent < 0x1f ? finite : fraction === 0 ? Infinity : NaN;
  return bits & 0x8000 ? -size : size;
}

const widenBrainHalf = (bits) => new Float32Array(Uint32Array.of(bits << 16).buffer)[0];

export const numbersOf = ({ dtype, data }) => Array.from(data, { float16: widenHalf, bfloat16: widenBrainHalf }[dtype]);

function medianSize(numbers) {
  const sizes = numbers.map(Math.abs).filter((size) => size > 0 && Number.isFinite(size));
  return sizes.sort((a, b) => a - b)[sizes.length >> 1] ?? 1;
}

/** A float may be off by `tolerance` times the sum of its size and the median size, and an integer by `slack`. */
export function assertMatches(actual, expected, { tolerance, slack }, label) {
  assert.deepEqual([label, actual.dtype, actual.shape], [label, expected.dtype, expected.shape]);
  const found = numbersOf(actual);
  const wanted = numbersOf(expected);
  const scale = expected.dtype.startsWith("float") ? medianSize(wanted) : undefined;
  for (const [index, value] of wanted.entries()) {
    const allowed = scale === undefined ? slack : Number.isFinite(value) ? tolerance * (Math.abs(value) + scale) : 0;
    const close = Object.is(found[index], value) || Math.abs(Number(found[index] - value)) <= allowed;
    assert.ok(close, `${label}: element ${index} is ${found[index]}, but should be ${value}`);
  }
}
