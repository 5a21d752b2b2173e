// What `relayscope passes` counts and checks.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { compare, countCalls, load } from "relayscope";
import { jsonOf } from "./support/command.mjs";
import { root, scratchFile } from "./support/files.mjs";

const main = (body) => `def @main(%x: Tensor[(4), float32]) {\n${body}\n}`;

const rightlyChanged = {
  "a constant in which the kernels' rounding is all that is left": `
    %0 = full(0.1f, shape=[4, 1000], dtype="float32");
    %1 = subtract(sum(%0, axis=[1]), 100f);
    multiply(%1, %x)`,
  "a constant that magnifies that rounding": `
    %0 = tanh(arange(0.1f, 0.45f, 0.1f, dtype="float32"));
    multiply(sin(multiply(%0, 1e8f)), %x)`,
  "a result that is folded whole": "%0 = add(1f, 2f);\nmultiply(%0, %0)",
  "a result that becomes the input": "add(%x, 0f)",
  "an unused line beside the input": "%0 = add(1f, 2f);\n%x",
  "a result without tensors": "let %f = fn (%y: float32) { exp(%y) };\n()",
  "a reference": "let %r = ref(add(1f, 2f));\nadd(%x, ref_read(%r))",
};

for (const [name, body] of Object.entries(rightlyChanged)) {
  test(`--check passes ${name}`, (context) => {
    const { stages } = jsonOf(["passes", scratchFile(context, "model.relay", main(body)), "--fill", "0", "--check"]);
    const checks = stages.flatMap(({ check }) => check ?? []);
    assert.ok(checks.length > 0);
    for (const { first, summary } of checks) assert.equal(first, null, summary);
  });
}

test("a result that is folded whole is still compared", async () => {
  const model = await load(main("%0 = add(1f, 2f);\nmultiply(%0, %0)"));
  const folded = await model.apply("FoldConstant").run({}, { fill: 0 });
  assert.equal((await compare(await model.run({}, { fill: 0 }), folded)).first, null);
  assert.equal((await compare(await model.run({}, { fill: 0, set: { "%0": 4 } }), folded)).first, "output");
});

test("only calls of operators are counted, used or not", async () => {
  const branch = "%0 = exp(%x);\nif (greater(sum(%x), 0f)) { @twice(%x) } else { %x }";
  assert.equal(countCalls(await load(`def @twice(%y: Tensor[(4), float32]) { add(%y, %y) }\n${main(branch)}`)), 4);
});

test("the count of a symbolic model leaves out the shape arithmetic that is kept beside its program", async () => {
  const path = join(root, "tests/fixtures/onnx/names.onnx");
  const model = await load(readFileSync(path));
  const printed = model.toText({ types: false, metadata: false }).match(/^ +(%\d+ = )?[\w.]+\(/gm).length;
  assert.ok(model.nodes.length > printed + 1);
  const counts = jsonOf(["passes", path, "--stage", "RemoveUnusedFunctions"]).stages.map(({ calls }) => calls);
  assert.deepEqual(counts, [printed, printed, printed]);
});
