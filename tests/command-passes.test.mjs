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
    %0 = sigmoid(arange(0f, 4f, 1f, dtype="float32"));
    multiply(sin(multiply(%0, 1e8f)), %x)`,
  "a result that is folded whole": "%0 = add(1f, 2f);\nmultiply(%0, %0)",
  "a result that becomes the input": "add(%x, 0f)",
  "an unused line beside the input": "%0 = add(1f, 2f);\n%x",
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

test("the count of a symbolic model is that of its text, and stays while the program does", async () => {
  let haveSideValues = 0;
  for (const line of readFileSync(join(root, "tests/fixtures/onnx/symbolic.jsonl"), "utf8").trim().split("\n")) {
    const { name, model: bytes } = JSON.parse(line);
    const model = await load(Buffer.from(bytes, "base64"));
    const reread = await load(model.toText());
    haveSideValues += model.nodes.length > reread.nodes.length;
    assert.equal(countCalls(model), countCalls(reread), name);
    const stages = model.pipeline();
    for (const [index, { pass, changed, model: staged }] of stages.entries()) {
      if (index > 0 && !changed)
        assert.equal(countCalls(staged), countCalls(stages[index - 1].model), `${name}, ${pass}`);
    }
  }
  assert.ok(haveSideValues > 0);
});
