// Measures, tolerances and the matching of names, against tensors whose differences are worked out by hand.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import {
  compare,
  loadFile,
  memoryUsage,
  readCompared,
  readReference,
  readReferencePath,
  writeTensor,
  writeTensors,
} from "relayscope";
import { expectedTensors, modelPath, scratchFolder } from "./support/files.mjs";
import { failure, floats, program, typeText, valuesOf } from "./support/programs.mjs";

const near = (actual, expected) => assert.ok(Math.abs(actual - expected) < 1e-6, `${actual} is not ${expected}`);
const counting = (shape) =>
  floats(
    shape,
    Array.from({ length: shape.reduce((a, b) => a * b) }, (_, index) => index + 1),
  );

/** A trace whose `%0` is the tensor. */
async function traceOf(tensor, span = "") {
  const model = await program({ x: typeText(tensor.shape, tensor.dtype) }, [`%0 = copy(%x) ${span}`, "copy(%0)"]);
  return model.run({ x: tensor });
}

async function rowFor(ours, theirs, options) {
  return (await compare(await traceOf(ours), { "%0": theirs }, options)).rows[0];
}

const isOk = async (ours, theirs, options) =>
  (await rowFor(floats([ours.length], ours), floats([ours.length], theirs), options)).ok;

describe("measures", () => {
  it("are those of the definitions", async () => {
    const row = await rowFor(floats([2, 2], [1, 2, 0, 20]), floats([2, 2], [1, 3, 0, 18]));
    assert.deepEqual([row.ok, row.verdict, row.outside, row.share, row.size], [false, "differs", 2, 0.5, 4]);
    assert.deepEqual([row.maxAbs, row.maxAbsAt, row.maxRel, row.maxRelAt], [2, [1, 1], 0.5, [0, 1]]);
    near(row.cosine, 367 / Math.sqrt(405 * 334));
    near(row.snr, 10 * Math.log10(405 / 5));
    near(row.atol, 1e-4 * Math.sqrt(405 / 3));
    assert.deepEqual(row.worst, { at: [0, 1], ours: 2, theirs: 3 });
  });

  it("show equal, empty and scalar tensors as the same", async () => {
    for (const tensor of [floats([2], [0, 0]), floats([0, 3], []), floats([], [7])]) {
      const { verdict, maxAbs, cosine, snr } = await rowFor(tensor, tensor);
      assert.deepEqual([verdict, maxAbs, cosine, snr], ["same", 0, 1, Infinity]);
    }
  });

  it("take a NaN or infinity as equal only to itself", async () => {
    assert.ok(await isOk([NaN, Infinity, 1], [NaN, Infinity, 1]));
    for (const [ours, theirs] of [
      [NaN, 1],
      [1, NaN],
      [Infinity, -Infinity],
      [Infinity, 3e38],
      [Infinity, NaN],
    ]) {
      const row = await rowFor(floats([2], [1, ours]), floats([2], [1, theirs]), { atol: 1e300 });
      assert.deepEqual([row.ok, row.nonFinite, row.worst.at], [false, 1, [1]]);
    }
  });

  it("tell 64-bit integers apart, and survive the largest doubles", async () => {
    const wide = (dtype, ...data) => ({ dtype, shape: [data.length], data });
    assert.equal((await rowFor(wide("int64", 2n ** 62n), wide("int64", 2n ** 62n + 1n))).maxAbs, 1);
    assert.equal((await rowFor(wide("uint64", 2n ** 63n), wide("uint64", 2n ** 63n - 1n))).maxAbs, 1);
    const row = await rowFor(wide("float64", 3e300, 4e300), wide("float64", 4e300, 3e300));
    assert.equal(row.ok, false);
    near(row.cosine, 24 / 25);
  });
});

describe("tolerances", () => {
  it("follow the tensor's scale", async () => {
    for (const scale of [1e-12, 1, 1e12]) {
      const scaled = (...values) => values.map((value) => value * scale);
      assert.ok(await isOk(scaled(1, -1, 0), scaled(1.000001, -1, 1e-6)));
      assert.ok(!(await isOk(scaled(1, -1, 0), scaled(1, -1, 0.001))));
    }
  });

  it("are not widened by masks or outliers", async () => {
    assert.ok(!(await isOk([-3.4e38, -3.4e38, -3.4e38, 1], [-3.4e38, -3.4e38, -3.4e38, 1.01])));
    assert.ok(!(await isOk([1e9, 1, 1, 1], [1e9, 1, 1, 1.01])));
  });

  it("follow the coarser dtype, which is noted", async () => {
    const row = await rowFor(floats([2], [0.1, 3.3]), { dtype: "float16", shape: [2], data: [0.1, 3.3] });
    assert.deepEqual([row.verdict, row.note], ["rounding", "%0 is float16, not float32"]);
  });

  it("allow for operands that cancel", async () => {
    const trace = await (await program({ x: [4] }, ["mean(%x)"])).run({ x: [1, -1, 2, -2] });
    assert.equal((await compare(trace, { output: floats([], [1e-7]) })).first, null);
    assert.equal((await compare(trace, { output: floats([], [1e-3]) })).first, "output");
  });

  it("can be given", async () => {
    assert.ok(await isOk([1, 100], [1.5, 100], { atol: 0.5, rtol: 0 }));
    assert.ok(await isOk([1, 100], [1, 109], { rtol: 0.1, atol: 0 }));
    assert.ok(!(await isOk([1, 100], [1.0000002, 100], { rtol: 0 })));
  });

  it("allow a quantised tensor one step, and other integers none", async () => {
    const model = await program({ x: [3] }, [
      '%0 = qnn.quantize(%x, 0.5f, 0, out_dtype="int8")',
      "%1 = argmax(%0)",
      "(%0, %1)",
    ]);
    const trace = await model.run({ x: [1, 2, 3] });
    const row = async (record, options) => (await compare(trace, record, options)).rows[0];
    const { verdict, rounded } = await row({ "%0": Int8Array.of(3, 3, 6) });
    assert.deepEqual([verdict, rounded], ["rounding", 2]);
    assert.equal((await row({ "%0": [2, 4, 8] })).ok, false);
    assert.equal((await row({ "%0": [2, 4, 8] }, { steps: 2 })).ok, true);
    assert.equal((await row({ "%0": [2, 4, 7] }, { steps: 0 })).ok, false);
    assert.equal((await row({ "%1": 1 })).ok, false);
    const real = await row({ "%0": floats([3], [1.2, 2, 3]) });
    assert.deepEqual([real.ok, real.reading.real], [true, true]);
  });

  it("do not blame a node for magnifying rounding", async () => {
    const trace = await (await program({ x: [2] }, ["%0 = copy(%x)", "%1 = floor(%0)", "negative(%1)"])).run({
      x: [1, 2],
    });
    const theirs = { "%0": [0.9999999, 2], "%1": [0, 2], output: [-0, -2] };
    const { first, rows, summary } = await compare(trace, theirs);
    assert.deepEqual([first, ...rows.map((row) => row.verdict)], [null, "rounding", "inherited", "inherited"]);
    assert.match(summary, /No node is at fault, though rounding grows beyond the tolerance from %1 on; 3 of 3/);
    assert.equal((await compare(trace, theirs, { rtol: 1e-4 })).first, "%1");
  });
});

describe("mismatches", () => {
  it("of shape and of dtype are rows that are not ok", async () => {
    const shape = await rowFor(counting([2, 3]), counting([3, 2]));
    assert.deepEqual([shape.ok, shape.verdict, shape.note], [false, "shape", "%0 has the shape (3, 2), not (2, 3)"]);
    const dtype = await rowFor(counting([2]), { dtype: "int32", shape: [2], data: [1, 2] });
    assert.deepEqual([dtype.ok, dtype.verdict], [false, "dtype"]);
  });
});

describe("layouts", () => {
  const ours = counting([1, 2, 1, 3]);
  const last = floats([1, 1, 3, 2], [1, 4, 2, 5, 3, 6]);

  it("are told from the shape, and undone for reading", async () => {
    const trace = await traceOf(ours);
    const theirs = { "%0": { ...last, data: last.data.with(1, 9) } };
    const [row] = (await compare(trace, theirs)).rows;
    assert.deepEqual([row.reading.theirLayout, row.outside, row.worst.at], ["NHWC", 1, [0, 1, 0, 0]]);
    const tensors = readCompared(trace, theirs, structuredClone(row));
    assert.deepEqual(
      [tensors.theirs, valuesOf(tensors.difference)],
      [floats(ours.shape, [1, 2, 3, 9, 5, 6]), [0, 0, 0, 5, 0, 0]],
    );
  });

  it("go by the other tensors where the shape fits either way", async () => {
    const model = await program({ x: [1, 2, 2, 2] }, [
      "%0 = copy(%x)",
      "strided_slice(%0, begin=[0], end=[1], strides=[1], axes=[2])",
    ]);
    const trace = await model.run({ x: counting([1, 2, 2, 2]) });
    const cube = floats([1, 2, 2, 2], [1, 5, 2, 6, 3, 7, 4, 8]);
    assert.equal((await compare(trace, { "%0": cube, output: floats([1, 1, 2, 2], [1, 5, 2, 6]) })).first, null);
    const [row] = (await compare(trace, { "%0": cube, output: floats([1, 2, 1, 2], [1, 2, 5, 6]) })).rows;
    assert.deepEqual([row.ok, row.note], [false, "it would agree as NHWC, but the other tensors are NCHW"]);
  });

  it("are stated for files without a header", async () => {
    const trace = await traceOf(ours);
    const rowOf = async (data, layout) =>
      (await compare(trace, await readReference({ "0.bin": data }), { layout })).rows[0];
    assert.equal((await rowOf(ours.data)).verdict, "same");
    assert.equal((await rowOf(last.data)).verdict, "differs");
    assert.equal((await rowOf(last.data, "NHWC")).verdict, "same");
    assert.equal((await rowOf(Float32Array.of(1, 4, 0, 2, 5, 0, 3, 6, 0), "NCHW3c")).verdict, "same");
    assert.match((await rowOf(new Uint8Array(6))).note, /0 has 6 bytes, but .* takes 24/);
  });
});

describe("names", () => {
  const one = floats([1], [1]);

  it("match in file-safe spellings", async () => {
    const trace = await traceOf(one, "/* span=net/block.1/add:0:0 */");
    for (const key of [
      "net/block.1/add:0",
      "net_block.1_add",
      "net-block_1-add_0",
      "net%2Fblock.1%2Fadd",
      "_0",
      "0",
      "%250",
    ]) {
      assert.equal((await compare(trace, { [key]: one })).rows[0].name, "%0", key);
    }
  });

  it("are reported when they are unknown or ambiguous, and settled by rename", async () => {
    const model = await program({ x: [1] }, [
      "%0 = copy(%x) /* span=a/b:0:0 */",
      "%1 = copy(%0) /* span=a.b:0:0 */",
      "copy(%1)",
    ]);
    const trace = await model.run({ x: one });
    const theirs = { a_b: one, "%9": one, output: one };
    const { rows, unmatched, ambiguous, reasons } = await compare(trace, theirs);
    assert.deepEqual([rows.length, unmatched, reasons["%9"]], [1, ["a_b", "%9"], "no node has that name"]);
    assert.deepEqual(ambiguous, [{ key: "a_b", candidates: ["%0", "%1"] }]);
    assert.equal((await compare(trace, theirs, { rename: { a_b: "%1" } })).rows[0].name, "%1");
    const rivals = await compare(trace, { "%0": one, "a/b": floats([1], [2]), output: one });
    assert.deepEqual(
      rivals.ambiguous.map(({ key }) => key),
      ["%0", "a/b"],
    );
    await assert.rejects(compare(trace, theirs, { rename: { a_c: "%1" } }), failure("name", "a_c", "a_b"));
    await assert.rejects(compare(trace, theirs, { rename: { a_b: "%7" } }), failure("name", "%7"));
  });

  it("must match something", async () => {
    const trace = await traceOf(one);
    await assert.rejects(
      compare(trace, { other: counting([7]) }),
      failure("name", "nothing can be compared", "other", "%0"),
    );
    await assert.rejects(compare(trace, { x: one }), failure("name", "only inputs and weights"));
    await assert.rejects(compare(trace, {}), failure("name", "no tensors"));
  });
});

describe("files", async () => {
  const model = await loadFile(modelPath("net.relay"), { params: modelPath("net.params") });
  const { tensors } = await readReferencePath(modelPath("net-input.npy"));
  const trace = await model.run({ input: tensors["net-input"] });
  const fromTvm = await expectedTensors("net-tensors");

  it("of TVM's tensors agree, in each format", async () => {
    for (const format of ["npz", "params", "safetensors"]) {
      const bytes = writeTensors(fromTvm, format);
      for (const other of [bytes, await readReference({ download: bytes })]) {
        assert.match(
          (await compare(trace, other)).summary,
          /No difference beyond rounding; 13 of 14 nodes were compared\.$/,
        );
      }
    }
  });

  it("in a folder are named after their nodes, and a gap is answered for by the next", async (context) => {
    const folder = scratchFolder(context);
    mkdirSync(join(folder, "run"));
    writeFileSync(join(folder, "notes.txt"), "");
    writeFileSync(join(folder, "run/%4.npy"), writeTensor(fromTvm["%4"]));
    writeFileSync(join(folder, "run/2_0.bin"), fromTvm["%3"].data);
    writeFileSync(join(folder, "run/_7.npy"), writeTensor(fromTvm["%6"]));
    const reference = await readReferencePath(folder);
    const { rows, summary } = await compare(trace, reference);
    assert.deepEqual([reference.ignored, rows.map((row) => row.tensor)], [["notes.txt"], ["%2.0", "%4", "%7"]]);
    assert.match(summary, /First difference at %7 \(add\) or before it, from %5 on: /);
    await assert.rejects(readReferencePath(join(folder, "absent")), failure("file", "no such file"));
    await assert.rejects(
      readReference({ "a.txt": new Uint8Array(1), "b.txt": new Uint8Array(1) }),
      failure("file", "nothing to compare"),
    );
  });

  it("can be watched and cancelled, and leave nothing behind", async () => {
    const seen = [];
    await compare(trace, fromTvm, { isolate: true, onProgress: (progress) => seen.push(progress) });
    assert.deepEqual(
      [seen[0], seen.at(-1)],
      [
        { done: 0, total: 13, name: "%0" },
        { done: 13, total: 13, name: null },
      ],
    );
    const before = memoryUsage().used;
    const controller = new AbortController();
    const onProgress = ({ done }) => done === 13 - 1 && controller.abort();
    await assert.rejects(compare(trace, fromTvm, { signal: controller.signal, onProgress }), failure("cancelled"));
    assert.ok(memoryUsage().used < before + 40_000);
  });

  it("are refused with wrong arguments", async () => {
    const wrong = [
      { tol: 1 },
      { rtol: -1 },
      { atol: NaN },
      { steps: 0.5 },
      { layout: "nhwc" },
      { isolate: 1 },
      { signal: 1 },
    ];
    for (const options of wrong)
      await assert.rejects(compare(trace, fromTvm, options), failure("argument", Object.keys(options)[0]));
    for (const other of [model, null, "a.npz", Promise.resolve()])
      await assert.rejects(compare(trace, other), failure("argument", "other side"));
    await assert.rejects(compare(model, trace), failure("argument", "takes a trace"));
  });
});
