// What the tests of choosing precisions share.

/** The norm of the difference over that of `expected`. */
export function relativeError({ data: actual }, { data: expected }) {
  let [difference, size] = [0, 0];
  for (const [i, value] of expected.entries()) {
    difference += (actual[i] - value) ** 2;
    size += value ** 2;
  }
  return Math.sqrt(difference / size);
}

export const writtenBy = (study, keep = study.report.keep) => Buffer.concat([...study.files(keep, "m.onnx")["m.onnx"]]);

/** Seeded, and uniform within `spread` of zero. */
export function noise(shape, seed, spread = 1) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (state / 2 ** 31 - 1) * spread;
  };
  return { dtype: "float32", shape, data: Float32Array.from({ length: shape.reduce((a, b) => a * b, 1) }, next) };
}
