// What an inspector asks of a model and a trace: the parameters, the lines of a printout, and how far values moved.
import assert from "node:assert/strict";
import { it } from "node:test";
import { load, loadFile } from "relayscope";
import { modelPath } from "./support/files.mjs";
import { floats } from "./support/programs.mjs";

it("lists every parameter with its line, and a bound one with the shape of its value", async () => {
  const text = "def @main(%x: Tensor[(?, 2), float32],\n  %w: Tensor[(?, 2), float32]) {\n  nn.dense(%x, %w)\n}";
  const model = (await load(text)).bind({ w: floats([3, 2], [1, 2, 3, 4, 5, 6]) });
  assert.deepEqual(model.parameters, [
    { name: "x", dtype: "float32", shape: [null, 2], line: 1, bound: false },
    { name: "w", dtype: "float32", shape: [3, 2], line: 2, bound: true },
  ]);
});

it("gives each node the line that the parser finds it on", async () => {
  const branching = `def @twice(%y: float32) { add(%y, %y) }
    def @main(%x: float32) {
      %0 = greater(%x, 0f);
      %3 = if (%0) { %1 = @twice(%x); exp(%1) } else { let %z = negative(%x); %2 = abs(%z); sqrt(%2) };
      tanh(%3)
    }`;
  const onnx = await loadFile(modelPath("conv-relu-pool.onnx"));
  for (const model of [await load(branching), onnx, onnx.apply("FuseOps")]) {
    const { text, lines } = model.toListing();
    assert.equal(text, model.toText({ types: false, metadata: false }));
    const parsed = await load(text);
    const linesOf = (nodes, lineOf) =>
      nodes.filter(({ op }) => op !== "constant").map((node) => [node.op, lineOf(node)]);
    assert.deepEqual(
      linesOf(model.nodes, ({ name }) => lines.get(name)),
      linesOf(parsed.nodes, ({ line }) => line),
    );
    assert.equal(lines.get(model.parameters[0].name), parsed.parameters[0].line);
  }
});

it("measures the largest difference, which is infinite where a NaN comes or goes", async () => {
  const between = async (dtype, one, other) => {
    const model = await load(`def @main(%x: Tensor[(?), ${dtype}]) { %0 = copy(%x); (%0, %x) }`);
    const [ours, theirs] = await Promise.all(
      [one, other].map((data) => model.run({ x: { dtype, shape: [data.length], data } })),
    );
    assert.equal(ours.largestDifference(theirs), ours.largestDifference(theirs, "%0"));
    assert.throws(() => ours.largestDifference(model), { code: "argument" });
    return ours.largestDifference(theirs);
  };
  assert.equal(await between("float32", [Number.NaN, Infinity, 1], [Number.NaN, Infinity, -2]), 3);
  assert.equal(await between("float32", [1], [Number.NaN]), Infinity);
  assert.equal(await between("float32", [1], [1, 1]), Infinity);
  assert.equal(await between("int64", [2n ** 62n], [2n ** 62n + 1n]), 1);
});
