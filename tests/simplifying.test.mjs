// What the simplifying passes do where TVM cannot say: names, faults, limits, imports and very long programs.
import assert from "node:assert/strict";
import { join } from "node:path";
import { describe, test } from "node:test";
import { load, loadFile } from "relayscope";
import { root } from "./support/files.mjs";
import { program, valuesOf } from "./support/programs.mjs";

const PASSES = [
  "SimplifyInference",
  "EliminateCommonSubexpr",
  "FoldConstant",
  "SimplifyExpr",
  "CanonicalizeOps",
  "DynamicToStatic",
];

const opsOf = (model) => model.nodes.map(({ op }) => op);
const resultOf = async (model, inputs) => valuesOf((await model.run(inputs, { keep: [] })).outputs[0]);

describe("what became of a node", () => {
  test("a batch norm's first field is the last add, and its arithmetic comes from both", async () => {
    const model = await program({ x: [1, 2], w: [2] }, [
      "%0 = nn.batch_norm(%x, %w, %w, %w, %w)",
      "%1 = %0.0",
      "exp(%1)",
    ]);
    const after = model.apply("SimplifyInference");
    assert.equal(after.nodes[after.indexOf("%1")].op, "add");
    assert.throws(() => after.indexOf("%0"), { code: "name" });
    const { kind, holder, nodes } = model.fateOf("%0", after);
    assert.deepEqual([kind, holder, nodes.length], ["rewritten", null, after.nodes.length - 1]);
  });

  test("merged calls answer to both names", async () => {
    const model = await program({ x: [2] }, ["%0 = exp(%x)", "%1 = exp(%x)", "add(%0, %1)"]);
    const after = model.apply("EliminateCommonSubexpr");
    assert.equal(after.indexOf("%1"), after.indexOf("%0"));
  });

  test("each step of a constant is folded, and the branch not taken is removed", async () => {
    const model = await program({ x: [2] }, [
      "%0 = exp(1f)",
      "%1 = negative(%0)",
      "if (True) { add(%x, %1) } else { %2 = abs(%x); exp(%2) }",
    ]);
    const after = model.apply("FoldConstant");
    const kinds = ["%0", "%1", "%2"].map((name) => model.fateOf(name, after).kind);
    assert.deepEqual(kinds, ["folded", "folded", "removed"]);
  });

  test("a sum that a product overtakes loses its name", async () => {
    const model = await program({ x: [2] }, ["%0 = add(%x, 1f)", "%1 = multiply(%0, 3f)", "exp(%1)"]);
    const after = model.apply("SimplifyExpr");
    assert.throws(() => after.indexOf("%0"), { code: "name" });
    assert.equal(model.fateOf("%0", after).kind, "rewritten");
    assert.deepEqual(valuesOf((await after.run({ x: [1, 2] })).get("%1")), [6, 9]);
  });
});

describe("FoldConstant", () => {
  test("leaves a fault for the run to report, at its line", async () => {
    const after = (await program({ x: "int32" }, ["%0 = divide(1, 0)", "add(%x, %0)"])).apply("FoldConstant");
    await assert.rejects(after.run({ x: 1 }), { code: "evaluation", line: 2 });
  });

  test("does not spread a scalar over a gigabyte", async () => {
    const model = await program({}, ["%0 = exp(1f)", "full(%0, shape=[16384, 16384])"]);
    assert.deepEqual(opsOf(model.apply("FoldConstant")), ["full"]);
  });

  test("keeps a write to a reference that nothing uses", async () => {
    const writes = [
      "let %k = 1f; %0 = ref_write(%r, add(%x, %k)); ref_read(%r)",
      "%1 = if (True) { %0 = ref_write(%r, add(%x, 1f)); 0f } else { 0f }; let %z = %1; add(%z, ref_read(%r))",
      "%0 = ref_write(%r, add(%x, 1f)); %1 = (%0, 0f); let %z = %1.1; add(%z, ref_read(%r))",
    ];
    for (const lines of writes) {
      const model = await program({ x: "float32" }, ["let %r = ref(%x)", lines]);
      assert.deepEqual(await resultOf(model.apply("FoldConstant"), { x: 2 }), await resultOf(model, { x: 2 }), lines);
      assert.ok(opsOf(model.apply("FoldConstant")).includes("ref_write"), lines);
    }
  });

  test("keeps devices, which equals() pairs off", async () => {
    const placed = (first, second) =>
      program({ x: [2] }, [
        `%0 = on_device(%x, virtual_device=meta[VirtualDevice][${first}])`,
        `on_device(%0, virtual_device=meta[VirtualDevice][${second}])`,
      ]);
    const after = (await placed(1, 2)).apply("FoldConstant");
    assert.match(after.toText(), /\[1\].*\[2\]/s);
    assert.deepEqual([after.equals(await placed(0, 1)), after.equals(await placed(0, 0))], [true, false]);
  });
});

test("a line that nothing uses does not keep its operand from a rewrite", async () => {
  const model = await program({ x: [2] }, ["%0 = multiply(%x, 2f)", "%1 = exp(%0)", "multiply(%0, 3f)"]);
  assert.ok(model.apply("SimplifyExpr").equals(await program({ x: [2] }, ["multiply(%x, 6f)"])));
});

test("unsupported operators and constants that were left out stay as they are", async () => {
  const absent = (index) => `meta[relay.Constant][${index}] /* ty=Tensor[(2), float32] */`;
  const model = await program({ x: [2] }, [
    `%0 = add(%x, ${absent(0)})`,
    `%1 = add(%0, ${absent(1)})`,
    `%2 = exp(${absent(0)})`,
    "%3 = vendor.mystery(1f)",
    "%4 = vendor.mystery(1f)",
    "%5 = nn.bias_add(%3, %x)",
    '%6 = cast(%4, dtype="int8")',
    "%7 = transpose(%6, axes=None)",
    "%8 = transpose(%7, axes=None)",
    "%9 = nn.layer_norm(%8, %x, %x)",
    "%10 = shape_of(%9)",
    "(%1, %2, %5, %10)",
  ]);
  for (const pass of PASSES) assert.ok(model.apply(pass).equals(model), pass);
});

test("an import's random operators give the same values after each pass", async () => {
  const model = await loadFile(join(root, "tests/fixtures/onnx/random.onnx"));
  const inputs = { n: 3, x: new Float32Array(2000).fill(0.3) };
  const draws = (each) => opsOf(each).filter((op) => op.startsWith("onnx.random_")).length;
  const { outputs } = await model.run(inputs, { kernels: "reference" });
  assert.ok(draws(model) > 2);
  for (const pass of PASSES) {
    const after = model.apply(pass);
    assert.equal(draws(after), draws(model), pass);
    assert.deepEqual((await after.run(inputs, { kernels: "reference" })).outputs, outputs, pass);
  }
});

describe("a long chain", () => {
  const LENGTH = 5000;
  const chain = (first, link) => {
    const links = Array.from({ length: LENGTH }, (_, i) => link(`%v${i + 1}`, `%v${i}`, i));
    return load(`def @main(%x: int32) { ${[first, ...links].join(";\n")}; add(%v${LENGTH}, %x) }`);
  };

  test("of lets folds to one constant", async () => {
    const after = (await chain("let %v0 = 0", (name, last) => `let ${name} = add(${last}, 1)`)).apply("FoldConstant");
    assert.deepEqual([opsOf(after), await resultOf(after, { x: 1 })], [["add"], [LENGTH + 1]]);
  });

  test("of sums and products merges into one product", async () => {
    // Each pair negates its operand and adds 1, so two pairs give it back; the first pair triples it instead.
    const link = (name, last, i) => `${name} = ${i % 2 ? `add(${last}, 1)` : `multiply(${last}, ${i ? -1 : 3})`}`;
    const after = (await chain("%v0 = abs(%x)", link)).apply("SimplifyExpr");
    assert.deepEqual(opsOf(after), ["abs", "multiply", "add"]);
    assert.deepEqual(await resultOf(after, { x: 5 }), [1 - (3 * 5 + 1) + 5]);
  });
});
