// Loops of many rounds. One that copied its state in each round would move hundreds of gigabytes here, and never finish.
// The models are those of tests/onnx/models/long_loops.py, whose short runs onnx-models.test.mjs checks.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, it } from "node:test";
import { load } from "relayscope";
import { floats, typeText, valuesOf } from "./support/programs.mjs";

const WIDTH = 8;
const lines = readFileSync(new URL("fixtures/onnx/long_loops.jsonl", import.meta.url), "utf8").trim();
const models = new Map(lines.split("\n").map((line) => [JSON.parse(line).name, JSON.parse(line).model]));
const loadModel = (name) => load(Buffer.from(models.get(name), "base64"));

const table = (rows, at) =>
  floats(
    [rows, WIDTH],
    Array.from({ length: rows * WIDTH }, (_, i) => at(Math.floor(i / WIDTH), i % WIDTH)),
  );
const element = (row, column) => row * WIDTH + column + 1;

function assertSame(actual, expected) {
  assert.deepEqual(actual.shape, expected.shape);
  assert.equal(
    actual.data.findIndex((value, i) => value !== expected.data[i]),
    -1,
  );
}

describe("100,000 rounds", () => {
  const rounds = 100_000;
  const x = table(rounds, element);
  const negated = table(rounds, (row, column) => -element(row, column));
  const reversed = table(rounds, (row, column) => -element(rounds - 1 - row, column));
  for (const name of models.keys()) {
    it(name, async () => {
      const model = await loadModel(name);
      const trace = await model.run({ x }, { memory: 2 ** 24 });
      assertSame(trace.outputs[0], name.includes("reversed") ? reversed : negated);
      trace.dispose();
      model.dispose();
    });
  }
});

describe("the values of earlier rounds", () => {
  const rounds = 200;
  const x = table(rounds, element);

  it("stay as they were in a tensor that grows or is scattered into", async () => {
    const expected = {
      Concat: (done) => table(done, (row, column) => -element(row, column)),
      ScatterND: (done) => table(rounds, (row, column) => (row < done ? -1 : 1) * element(row, column)),
    };
    for (const [name, after] of Object.entries(expected)) {
      // The budget ends the history in the middle of the loop, and the later rounds reuse buffers.
      const trace = await (await loadModel(name)).run({ x }, { keep: ["t"], memory: 300_000 });
      const history = trace.history("t");
      assert.ok(history.length > 40 && history.length < rounds, `${history.length} values`);
      for (const [round, value] of history.entries()) assertSame(value, after(round + 1));
      assertSame(trace.get("t"), after(rounds));
    }
  });

  it("of a sequence are tuples", async () => {
    const trace = await (await loadModel("a sequence reversed")).run({ x });
    const firsts = (sequence) => sequence.map(({ data }) => data[0]);
    const after = (done) => Array.from({ length: done }, (_, i) => -element(done - 1 - i, 0));
    assert.deepEqual(firsts(trace.history("t")[99]), after(100));
    assert.deepEqual(firsts(trace.get("t")), after(rounds));
    assert.deepEqual(firsts(trace.get("all")), after(rounds));
  });
});

describe("a value that is not finite in a long loop", () => {
  const rounds = 30_000;
  const rows = typeText(["?", 64]);
  const ways = {
    "rows that are appended": [rows, 'zeros(shape=[0, 64], dtype="float32")', "onnx.append(%s, %v)", "%all"],
    "a tensor that is scattered into": [
      rows,
      "%x",
      "scatter_nd(%s, reshape(%i, newshape=[1, 1]), expand_dims(%v, axis=0))",
      "%all",
    ],
    "a sequence": ["_", "()", "onnx.sequence_insert(%s, %v)", "stack(%all)"],
  };
  for (const [name, [type, start, next, result]] of Object.entries(ways)) {
    it(`is traced to its round through ${name}`, async () => {
      const model = await load(`def @main(%x: ${typeText([rounds, 64])}) {
        let %loop = fn (%i: int32, %s${type === "_" ? "" : `: ${type}`}) {
          if (less(%i, ${rounds})) {
            let %v = log(take(%x, %i, axis=0));
            %loop(add(%i, 1), ${next})
          } else { %s }
        };
        let %all = %loop(0, ${start});
        negative(${result})
      }`);
      const x = floats([rounds, 64], new Float32Array(rounds * 64).fill(2));
      x.data[777 * 64 + 5] = 0;
      const trace = await model.run({ x }, { keep: [] });
      const { op, round, index, value } = trace.explainNonFinite();
      assert.deepEqual({ op, round, index, value }, { op: "log", round: 777, index: [5], value: -Infinity });
      assert.deepEqual(valuesOf(trace.outputs[0]).indexOf(Infinity), 777 * 64 + 5);
      trace.dispose();
    });
  }

  it("is traced through a state that carries it from round to round", async () => {
    const model = await load(`def @main(%x: ${typeText([rounds, 64])}, %start: ${typeText([64])}) {
      let %loop = fn (%i: int32, %sum: ${typeText([64])}) {
        if (less(%i, ${rounds})) { %loop(add(%i, 1), add(%sum, take(%x, %i, axis=0))) } else { %sum }
      };
      %loop(0, log(%start))
    }`);
    const x = floats(
      [rounds, 64],
      new Float32Array(rounds * 64).map((_, i) => (i % 64 === 63 ? -Infinity : 1)),
    );
    const start = Array.from({ length: 64 }, (_, i) => (i === 5 ? 0 : 1));
    const { op, index } = (await model.run({ x, start }, { keep: [] })).explainNonFinite();
    assert.deepEqual({ op, index }, { op: "log", index: [5] });
  });
});
