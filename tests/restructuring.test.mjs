// What the recorded cases do not show of fusion, scale folding and the normal forms: names, effects, size and refusals.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { load } from "relayscope";
import { failure, floats, program, valuesOf } from "./support/programs.mjs";

const x = floats([1, 2], [1, -2]);
const w = floats([2, 2], [1, 2, 3, -4]);
const b = floats([2], [1, 2]);
// %0 is [-3, 11].
const layer = (...lines) =>
  program({ x: [1, 2], w: [2, 2], b: [2] }, ["%0 = nn.dense(%x, %w, units=2)", ...lines], { params: { w, b } });

async function resultOf(model, inputs = { x }, options = {}) {
  return (await model.run(inputs, options)).outputs.flatMap(valuesOf);
}

describe("a fused model", () => {
  const source = () => layer("%1 = add(%0, %b)", "%2 = nn.relu(%1)", "nn.dense(%2, %w, units=2)");

  it("gives each inner tensor under its old name, whatever is kept", async () => {
    const fused = (await source()).apply("FuseOps");
    const expected = { "%0": [-3, 11], "%1": [-2, 13], "%2": [0, 13], output: [26, -52] };
    for (const [name, values] of Object.entries(expected)) {
      for (const options of [{}, { keep: [name] }, { until: name }]) {
        assert.deepEqual(valuesOf((await fused.run({ x }, options)).get(name)), values, name);
      }
    }
  });

  it("takes a value for an inner node, and other weights than the bound ones", async () => {
    const fused = (await source()).apply("FuseOps");
    assert.deepEqual(await resultOf(fused), [26, -52]);
    assert.deepEqual(await resultOf(fused, { x }, { set: { "%1": floats([1, 2], [1, -1]) } }), [1, 3]);
    for (const k of [1, 2]) {
      assert.deepEqual(await resultOf(fused, { x, w: floats([2, 2], [k, 0, 0, 0]) }), [k * (k + 1), 0]);
    }
  });

  it("runs on the kernels of its source", async () => {
    const model = await source();
    const kernelsOf = async (each) => {
      const { timings } = await each.run({ x }, { keep: [] });
      return [...new Set(timings.map(({ kernel }) => kernel).filter((kernel) => /gem[mv]/.test(kernel)))];
    };
    assert.notDeepEqual(await kernelsOf(model), []);
    assert.deepEqual(await kernelsOf(model.apply("FuseOps")), await kernelsOf(model));
  });

  it("goes by the tensors that a function is given, not by those it declares", async () => {
    const model = await program({ x: "Tensor[(?), float32]" }, [
      "%2 = fn (%p: Tensor[(2), float32], Primitive=1) { %0 = add(%p, %p); %1 = negative(%0); sum(%1) }",
      "%2(%x)",
    ]);
    assert.deepEqual(await resultOf(model, { x: floats([3], [1, 2, 3]) }), [-12]);
  });

  it("says into which kernel a node went, and is undone by DefuseOps", async () => {
    const model = await source();
    const fused = model.apply("FuseOps");
    const [first, second, last] = ["%0", "%2", "output"].map((name) => model.fateOf(name, fused));
    assert.deepEqual([first.kind, first.holder, first.kernels.length], ["fused", "%0", 1]);
    assert.deepEqual(second.kernels, first.kernels);
    assert.notDeepEqual(last.kernels, first.kernels);
    const defused = fused.apply("DefuseOps");
    assert.ok(defused.equals(model));
    assert.equal(defused.toText(), model.toText());
    assert.deepEqual(
      defused.nodes.map(({ name }) => name),
      ["%0", "%1", "%2", "output"],
    );
  });

  it("leaves an unsupported operator outside, where a run can set it", async () => {
    const fused = (await layer("%1 = vendor.mystery(%0)", "negative(nn.relu(%1))")).apply("FuseOps");
    await assert.rejects(fused.run({ x }), failure("operator", "vendor.mystery"));
    assert.deepEqual(await resultOf(fused, {}, { set: { "%1": floats([2], [1, 2]) } }), [-1, -2]);
  });

  it("still infers and generates the weights that the source leaves out", async () => {
    const model = await load(`def @main(%x: Tensor[(1, 2), float32], %w) {
      nn.dense(nn.relu(nn.dense(%x, %w, units=3)), meta[relay.Constant][0], units=2)
    }`);
    const expected = await resultOf(model, { x }, { fill: 3 });
    for (const pass of ["FuseOps", "ToANormalForm"]) {
      assert.deepEqual(await resultOf(model.apply(pass), { x }, { fill: 3 }), expected, pass);
    }
  });

  it("is fused as if lines that nothing uses were not there", async () => {
    const [plain, cluttered] = [await layer("nn.relu(%0)"), await layer("%1 = exp(%0)", "nn.relu(%0)")];
    const fused = cluttered.apply("FuseOps");
    assert.ok(fused.equals(plain.apply("FuseOps")));
    assert.equal(cluttered.fateOf("%1", fused).kind, "removed");
  });
});

describe("folding a scale", () => {
  it("backward gives the product's name to the last sum, and takes the names of what has changed", async () => {
    const model = await layer("%1 = add(%0, %b)", "%2 = multiply(%1, %b)", "negative(%2)");
    const folded = model.apply("BackwardFoldScaleAxis");
    const trace = await folded.run({ x });
    assert.deepEqual([folded.nodes[folded.indexOf("%2")].op, valuesOf(trace.get("%2"))], ["add", [-2, 26]]);
    for (const name of ["%0", "%1"]) {
      assert.throws(() => trace.get(name), failure("name", name));
      const { kind, holder } = model.fateOf(name, folded);
      assert.deepEqual([kind, holder], ["rewritten", null]);
    }
  });

  it("forward keeps the name of the layer alone", async () => {
    const model = await layer("%1 = multiply(%0, %b)", "%2 = nn.dense(%1, %w, units=2)", "negative(%2)");
    const trace = await model.apply("ForwardFoldScaleAxis").run({ x });
    assert.deepEqual(valuesOf(trace.get("%2")), [41, -97]);
    assert.throws(() => trace.get("%1"), failure("name", "%1"));
  });
});

describe("the normal forms", () => {
  it("keep the names of lines and of variables", async () => {
    const model = await layer("let %sum = add(%0, %b)", "negative(%sum)");
    const bound = model.apply("ToANormalForm");
    assert.match(bound.toText({ types: false }), /let %v0 = nn\.dense/);
    for (const each of [bound, model.apply("ToGraphNormalForm"), bound.apply("ToGraphNormalForm")]) {
      const trace = await each.run({ x });
      assert.deepEqual([trace.get("%0"), trace.get("%sum")].flatMap(valuesOf), [-3, 11, -2, 13]);
    }
  });

  it("keep a let around a function that calls itself", async () => {
    const loop = "fn (%n: int32) -> int32 { if (equal(%n, 0)) { 0 } else { add(%n, %f(subtract(%n, 1))) } }";
    const model = await program({}, [`let %f = ${loop}`, "let %k = 4", "add(%f(%k), %f(2))"]);
    const graph = model.apply("ToGraphNormalForm");
    assert.equal(graph.toText().match(/let /g).length, 1);
    assert.deepEqual(await resultOf(graph, {}), [13]);
  });
});

describe("effects on lines without a let", () => {
  const PROGRAMS = {
    "a read that stands before a write": [["%0 = ref_read(%r)", "%1 = ref_write(%r, 5)", "(%1, %0).1"], 1],
    "a write that nothing uses": [["%0 = ref_write(%r, 5)", "ref_read(%r)"], 5],
    "a function that ignores its result": [
      ["%0 = fn (%p: int32) { %1 = ref_write(%r, %p); 0 }", "%2 = %0(7)", "%3 = ref_read(%r)", "add(%3, %2)"],
      7,
    ],
    "a reference that only a closure uses": [
      [
        "let %s = ref(0)",
        "let %next = fn () { let %u = ref_write(%s, add(ref_read(%s), 1)); ref_read(%s) }",
        "let %first = %next()",
        "%next()",
      ],
      2,
    ],
  };
  const PASSES = ["FuseOps", "DefuseOps", "DeadCodeElimination", "ToANormalForm", "ToGraphNormalForm"];
  for (const [name, [lines, expected]] of Object.entries(PROGRAMS)) {
    it(`keep their order: ${name}`, async () => {
      const model = await program({}, ["let %r = ref(1)", ...lines]);
      assert.deepEqual(await resultOf(model, {}), [expected]);
      for (const pass of PASSES) assert.deepEqual(await resultOf(model.apply(pass), {}), [expected], pass);
    });
  }
});

describe("a chain of 100,000 nodes", () => {
  it("has a scale folded through it, is fused, and goes to lets and back", async () => {
    const relus = Array.from({ length: 100_000 }, (_, i) => `%${i + 1} = nn.relu(%${i})`);
    const model = await program({ x: [1, 2], w: [2, 2] }, [
      "%0 = nn.dense(%x, %w, units=2)",
      relus.join(";\n"),
      "multiply(%100000, 2f)",
    ]);
    for (const passes of [
      ["BackwardFoldScaleAxis", "FuseOps"],
      ["ToANormalForm", "ToGraphNormalForm"],
    ]) {
      const middle = model.apply(passes[0]);
      const last = middle.apply(passes[1]);
      assert.deepEqual(await resultOf(last, { x, w }, { keep: [] }), [0, 22]);
      for (const each of [middle, last]) each.dispose();
    }
  });
});

describe("what cannot be done", () => {
  it("is refused by name", async () => {
    const model = await layer("nn.relu(%0)");
    assert.throws(() => model.apply("FuseOps", { max_depth: 0 }), failure("argument", "max_depth"));
    assert.throws(() => model.apply("FuseOps", { fuse_opt_level: -2 }), failure("argument", "fuse_opt_level"));
    assert.throws(
      () => model.apply("RemoveUnusedFunctions", { entry_functions: ["mian"] }),
      failure("name", "mian", "main"),
    );
  });

  it("includes inlining that would double a program forty times", async () => {
    const doubling = Array.from({ length: 40 }, (_, i) => `%${i + 1} = fn (%p${i}: int32) { %${i}(%${i}(%p${i})) }`);
    const model = await program({}, ["%0 = fn (%p: int32) { negative(%p) }", ...doubling, "%40(1)"]);
    assert.throws(() => model.apply("DefuseOps"), failure("limit", "DefuseOps"));
  });
});
