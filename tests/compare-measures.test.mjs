// Large tensors are measured a block at a time. Every measure must be what a plain loop in float64 gives.
import assert from "node:assert/strict";
import { test } from "node:test";
import { compare } from "relayscope";
import { program, typeText } from "./support/programs.mjs";

const SIZE = 5000;
const ARRAYS = { float32: Float32Array, float64: Float64Array, int16: Int16Array };
const wave = (index, step) => Math.sin(index * index * step);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const norm = (values) => Math.sqrt(sum(values.map((value) => value * value)));
const placeOfLargest = (values) => values.indexOf(Math.max(...values));

function assertNear(actual, expected, what) {
  assert.ok(actual === expected || Math.abs(actual - expected) <= 1e-6 * Math.abs(expected), `${what}: ${actual}`);
}

const CASES = {
  rounding: [(i) => 5 * wave(i, 1), (ours, i) => ours * (1 + 1e-6 * wave(i, 2))],
  "many zeros, and some errors out of tolerance": [
    (i) => Math.max(0, 900 * wave(i, 1)),
    (ours, i) => ours + (i % 97 === 0 ? 7 : 0.01) * wave(i, 2),
  ],
  "one error throughout": [(i) => Math.round(100 * wave(i, 1)), (ours) => ours + 1],
  "one fault, far in": [(i) => 100 * wave(i, 1), (ours, i) => (i === 4000 ? ours + 3 : ours)],
  "a copy that is nearly wiped out": [(i) => 3e4 * wave(i, 1), (ours, i) => 1e-4 * ours + wave(i, 2)],
  "tiny values": [(i) => 1e-22 * wave(i, 1), (ours, i) => ours * (1 + 1e-3 * wave(i, 2))],
  "huge values": [(i) => 1e25 * wave(i, 1), (ours, i) => ours * (1 + 1e-3 * wave(i, 2))],
};

async function rowOf(dtype, ours, theirs) {
  const tensor = (values) => ({ dtype, shape: [SIZE], data: ARRAYS[dtype].from(values) });
  const model = await program({ x: typeText([SIZE], dtype) }, ["copy(%x)"]);
  return (await compare(await model.run({ x: tensor(ours) }), { output: tensor(theirs) })).rows[0];
}

for (const dtype of Object.keys(ARRAYS)) {
  for (const [name, [makeOurs, makeTheirs]] of Object.entries(CASES)) {
    if (dtype === "int16" && name.endsWith("values")) continue;
    test(`${dtype}: ${name}`, async () => {
      const ours = [...ARRAYS[dtype].from({ length: SIZE }, (_, i) => makeOurs(i))];
      const theirs = [...ARRAYS[dtype].from(ours, makeTheirs)];
      const row = await rowOf(dtype, ours, theirs);
      const errors = ours.map((value, i) => Math.abs(theirs[i] - value));
      const allowed = ours.map((value) => row.atol + row.rtol * Math.abs(value));
      assert.equal(row.outside, errors.filter((error, i) => error > allowed[i]).length);
      assert.equal(row.outside + row.rounded, errors.filter((error) => error > 0).length);
      assert.deepEqual([row.maxAbs, row.maxAbsAt], [Math.max(...errors), [placeOfLargest(errors)]]);
      assertNear(
        row.maxRel,
        Math.max(...errors.map((error, i) => (ours[i] ? error / Math.abs(ours[i]) : 0))),
        "maxRel",
      );
      assert.deepEqual(row.worst.at, [placeOfLargest(errors.map((error, i) => error / (allowed[i] || 1)))]);
      assertNear(row.snr, 20 * Math.log10(norm(ours) / norm(errors)), "snr");
      const cosine = sum(ours.map((value, i) => value * theirs[i])) / norm(ours) / norm(theirs);
      assert.ok(Math.abs(row.cosine - cosine) < 1e-9, `cosine: ${row.cosine}, not ${cosine}`);
      if (dtype !== "float32") return;
      assertNear(row.atol, (row.rtol * norm(ours)) / Math.sqrt(ours.filter((value) => value !== 0).length), "atol");
    });
  }
}

test("a NaN or an outlier deep inside a tensor is seen", async () => {
  const ours = Array.from({ length: SIZE }, (_, i) => Math.fround(wave(i, 1)));
  const spoilt = await rowOf("float32", ours, ours.with(3000, Number.NaN));
  assert.deepEqual([spoilt.nonFinite, spoilt.outside, spoilt.worst.at], [1, 1, [3000]]);
  const withOutlier = ours.with(3000, 1e9);
  const { atol, rtol } = await rowOf("float32", withOutlier, withOutlier);
  assert.ok(atol < rtol, `the outlier has raised atol to ${atol}`);
});
