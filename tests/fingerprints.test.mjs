// Fingerprints pass another build's rounding, and no real change.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { checkFingerprint, fingerprintOf, load } from "relayscope";
import { modelPath, root } from "./support/files.mjs";

/** The check of one run of `relu(negative(x))` against another's fingerprint. */
async function compareRuns(before, after, dtype = "float32") {
  const model = await load(`def @main(%x: Tensor[(${before.length}), ${dtype}]) { %0 = negative(%x); nn.relu(%0) }`);
  return checkFingerprint(await model.run({ x: after }), fingerprintOf(await model.run({ x: before })));
}

const networks = ["bert", "mobilenetv2"].map((name) => join(root, "tests/fixtures/networks", `${name}.relay`));
for (const path of [modelPath("net.relay"), modelPath("quantized.relay"), ...networks]) {
  test(`${path.split(/[\\/]/).at(-1)} reproduces on other kernels, and not on another seed`, async () => {
    const model = await load(readFileSync(path));
    const fingerprint = fingerprintOf(await model.run({}, { fill: 1 }));
    assert.equal(checkFingerprint(await model.run({}, { fill: 1, kernels: "reference" }), fingerprint).first, null);
    assert.equal(checkFingerprint(await model.run({}, { fill: 2 }), fingerprint).reproduced, false);
    model.dispose();
  });
}

test("the first difference is named, with its size", async () => {
  assert.deepEqual(await compareRuns([1, 2, 4], [1, 2, 4.5]), {
    reproduced: false,
    checked: 2,
    agreed: 1,
    total: 2,
    first: {
      name: "%0",
      measure: "min",
      expected: -4,
      actual: -4.5,
      message: "the minimum of %0 is -4.5 here and was -4, a difference of 0.5",
    },
  });
});

test("a few units in the last place pass, and a thousandth does not, at any scale", async () => {
  for (const scale of [1e-20, 1, 1e20]) {
    const values = (factor) => [1, -2, 3].map((value) => value * scale * factor);
    assert.equal((await compareRuns(values(1), values(1 + 1e-6))).reproduced, true);
    assert.equal((await compareRuns(values(1), values(1.001))).reproduced, false);
  }
});

test("order, a NaN and an integer's step are all seen", async () => {
  assert.equal((await compareRuns([1, 2, 3], [3, 2, 1])).first.measure, "projection");
  assert.equal((await compareRuns([1, 2, 3], [1, Number.NaN, 3])).first.measure, "nans");
  assert.equal((await compareRuns([281], [282], "int32")).reproduced, false);
  assert.equal((await compareRuns([Number.NaN], [Number.NaN])).reproduced, true);
});

test("a byte may be off by a step in a few places, but not in all", async () => {
  const bytes = Array.from({ length: 400 }, (_, i) => (i % 100) - 50);
  assert.equal((await compareRuns(bytes, bytes.with(99, 50), "int8")).reproduced, true);
  const shifted = bytes.map((value) => value + 1);
  assert.equal((await compareRuns(bytes, shifted, "int8")).reproduced, false);
});

test("a large model is sampled evenly, with its result and what is asked for", async () => {
  const lines = Array.from({ length: 99 }, (_, i) => `%${i} = negative(%${i === 0 ? "x" : i - 1});`);
  const model = await load(`def @main(%x: Tensor[(2), float32]) {\n${lines.join("\n")}\nexp(%98) }`);
  const trace = await model.run({ x: [1, 2] });
  const fingerprint = fingerprintOf(trace, { most: 4, include: ["%30"] });
  const names = fingerprint.nodes.map(({ name }) => name);
  assert.deepEqual([fingerprint.total, names], [100, ["%24", "%30", "%49", "%74", "output"]]);
  const shorter = await model.run({ x: [1, 2] }, { until: "%50" });
  assert.deepEqual(checkFingerprint(shorter, fingerprint).first, { name: "%74", message: "%74 has no value here" });
  assert.equal(checkFingerprint(trace, { total: 100, nodes: [] }).reproduced, false);
  assert.throws(() => checkFingerprint(trace, undefined), { code: "argument" });
});

test("references are passed over, and a program without nodes has its result checked", async () => {
  const namesOf = async (body) => {
    const model = await load(`def @main(%x: Tensor[(2), float32]) { ${body} }`);
    return fingerprintOf(await model.run({ x: [1, 2] })).nodes.map(({ name }) => name);
  };
  assert.deepEqual(await namesOf("%0 = ref(%x); %1 = ref_read(%0); exp(%1)"), ["%1", "output"]);
  assert.deepEqual(await namesOf("%x"), ["output"]);
});
