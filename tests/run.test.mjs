// The options of a run, and what a trace gives.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { load, memoryUsage } from "relayscope";
import { failure, floats, program, typeText, valuesOf } from "./support/programs.mjs";

// With x = (1, -2) and y = (10, 10): %0 = (2, -4), %1 = (2, 0), %2 = (-10, -10), and the result is (-8, -10).
const forked = () =>
  program({ x: [2], y: [2] }, [
    "%0 = multiply(%x, 2f) /* span=left/double:0:0 */",
    "%1 = nn.relu(%0) /* span=left/relu:0:0 */",
    "%2 = negative(%y)",
    "add(%1, %2)",
  ]);
const inputs = { x: [1, -2], y: [10, 10] };

describe("keep", () => {
  it("is everything by default, even a line that nothing uses", async () => {
    const model = await program({ x: [2], y: [2] }, ["%0 = abs(%x)", "%1 = exp(%y)", "negative(%x)"]);
    const trace = await model.run({ x: [1, -2] });
    assert.deepEqual(trace.names, ["%0", "output"]);
    assert.deepEqual(valuesOf(trace.get("%0")), [1, 2]);
    assert.deepEqual((await model.run({ x: [1, -2] }, { keep: [] })).executed, ["output"]);
  });

  it("takes names, indices and patterns", async () => {
    const model = await forked();
    assert.deepEqual((await model.run(inputs, { keep: ["%0", 2] })).names, ["%0", "%2", "output"]);
    const trace = await model.run(inputs, { keep: [/^left\//g] });
    assert.deepEqual(trace.names, ["%0", "%1", "output"]);
    assert.deepEqual(trace.executed, ["%0", "%1", "%2", "output"]);
    assert.deepEqual(valuesOf(trace.get("left/double")), [2, -4]);
    assert.throws(() => trace.get("%2"), failure("name", "%2", "not kept"));
  });

  it("refuses what matches nothing", async () => {
    const model = await forked();
    await assert.rejects(model.run(inputs, { keep: [/right/] }), failure("name", "/right/"));
    await assert.rejects(model.run(inputs, { keep: ["left/rleu"] }), failure("name", "left/relu"));
    await assert.rejects(model.run(inputs, { kep: [] }), failure("argument", "kep"));
  });
});

describe("until and set", () => {
  it("until runs and needs only what it depends on", async () => {
    const trace = await (await forked()).run({ x: inputs.x }, { until: ["%1", "%0"] });
    assert.deepEqual(trace.outputs.flatMap(valuesOf), [2, 0, 2, -4]);
    assert.deepEqual(trace.executed, ["%0", "%1"]);
    assert.throws(() => trace.get("%2"), failure("missing-value", "not run"));
  });

  it("set replaces a node, and spares what only it needs", async () => {
    const model = await forked();
    const trace = await model.run({ y: inputs.y }, { set: { "left/relu": [100, 200] } });
    assert.deepEqual(valuesOf(trace.outputs[0]), [90, 190]);
    assert.deepEqual(trace.executed, ["%2", "output"]);
    assert.deepEqual(valuesOf(trace.get("%1")), [100, 200]);
    await assert.rejects(
      model.run(inputs, { set: { "%1": floats([1], [0]) } }),
      failure("binding", "%1", "(2)", "(1)"),
    );
  });

  it("set spares it too where an unused line reads it", async () => {
    const lines = ["%0 = abs(%x)", "%1 = shape_of(%0)", "%2 = exp(%0)", "%3 = sum(%2)", "negative(%2)"];
    const trace = await (await program({ x: [2] }, lines)).run({ x: [1, 2] }, { set: { "%2": [3, 4] } });
    assert.deepEqual(trace.executed, ["%3", "output"]);
  });

  it("keep may name a node that is set, wherever the run stops", async () => {
    const trace = await (await forked()).run(inputs, { set: { "%2": [3, 4] }, until: "%0", keep: "%2" });
    assert.deepEqual(valuesOf(trace.get("%2")), [3, 4]);
  });

  it("set reaches a node that depends on bound values alone", async () => {
    const model = (await forked()).bind({ y: inputs.y });
    assert.deepEqual(valuesOf((await model.run({ x: inputs.x })).outputs[0]), [-8, -10]);
    assert.deepEqual(valuesOf((await model.run({ x: inputs.x }, { set: { "%2": [1, 1] } })).outputs[0]), [3, 1]);
    assert.deepEqual(valuesOf((await model.run({ x: inputs.x, y: [0, 1] })).outputs[0]), [2, -1]);
  });

  it("never takes a missing value as zero", async () => {
    await assert.rejects((await forked()).run({ x: inputs.x }), failure("missing-value", "y", "fill"));
  });

  it("leaves out an unused call that comes to an operator that cannot be run", async () => {
    const model = await load(`def @f(%a: float32) { @g(%a) }
      def @g(%b: float32) { acme.warp(%b) }
      def @main(%x: float32) { %0 = @f(%x); abs(%x) }`);
    assert.deepEqual((await model.run({ x: -2 })).executed, ["output"]);
  });

  it("goes round operators that cannot be run", async () => {
    const model = await program({ x: [2] }, [
      "%0 = abs(%x)",
      "%1 = acme.warp(%0)",
      "%2 = acme.weft(%1)",
      "negative(%2)",
    ]);
    assert.match(model.warnings.join(), /acme\.warp \(line 3\), acme\.weft \(line 4\)/);
    await assert.rejects(model.run({ x: [1, -2] }), failure("operator", "acme.warp", "acme.weft", "until"));
    assert.deepEqual(valuesOf((await model.run({ x: [1, -2] }, { until: "%0" })).outputs[0]), [1, 2]);
    assert.deepEqual(valuesOf((await model.run({}, { set: { "%2": floats([1], [4]) } })).outputs[0]), [-4]);
  });
});

describe("reuse", () => {
  it("runs only what lies downstream of a change", async () => {
    const model = await program({ x: [2], y: [2] }, [
      "%0 = multiply(%x, 2f)",
      "%1 = max(%0)",
      "%2 = negative(%y)",
      "add(%1, %2)",
    ]);
    const first = await model.run(inputs);
    const second = await model.run(inputs, { set: { "%2": [1, 0] }, reuse: first });
    first.dispose();
    assert.deepEqual(second.executed, ["output"]);
    assert.deepEqual([second.outputs[0], second.get("%0")].flatMap(valuesOf), [3, 2, 2, -4]);
    const third = await model.run({ ...inputs, x: [5, 5] }, { reuse: second });
    assert.deepEqual(valuesOf(third.outputs[0]), [0, 0]);
  });

  it("refuses a trace of another model", async () => {
    const reuse = await (await forked()).run(inputs);
    await assert.rejects((await forked()).run(inputs, { reuse }), failure("argument", "same model"));
  });
});

describe("fill", () => {
  it("depends on the seed and name, not on what else is run or bound", async () => {
    const model = await forked();
    const whole = await model.run({}, { fill: 7 });
    const part = await model.run({}, { fill: 7, until: "%2" });
    assert.deepEqual([whole.generated, part.generated], [["x", "y"], ["y"]]);
    assert.deepEqual(part.get("y"), whole.get("y"));
    assert.notDeepEqual(whole.get("x"), whole.get("y"));
    assert.notDeepEqual((await model.run({}, { fill: 8 })).get("y"), whole.get("y"));
    const filled = model.fill(7, { except: ["x"] });
    assert.deepEqual(filled.params.y, whole.get("y"));
    assert.deepEqual((await filled.run({ x: [0, 0] })).generated, ["y"]);
  });

  it("gives the values that docs/library.md defines", async () => {
    const wrap = (bits) => BigInt.asUintN(64, bits);
    const scramble = (bits) => {
      const once = wrap((bits ^ (bits >> 30n)) * 0xbf58476d1ce4e5b9n);
      const twice = wrap((once ^ (once >> 27n)) * 0x94d049bb133111ebn);
      return twice ^ (twice >> 31n);
    };
    const step = 0x9e3779b97f4a7c15n;
    const uniform = (seed, name, index) => {
      let state = scramble(wrap(BigInt(seed) + step));
      for (const byte of Buffer.from(name)) state = scramble(wrap(state + step + BigInt(byte)));
      return Number(scramble(wrap(state + BigInt(index + 1) * step)) >> 32n) / 2 ** 32;
    };
    const model = await program({ x: [1, 24], v_w: [2, 24], b: [2] }, ["nn.bias_add(nn.dense(%x, %v_w, units=2), %b)"]);
    const { params } = model.fill(42);
    for (const [name, bound] of Object.entries({ x: 1, v_w: 0.5, b: 0.1 })) {
      const expected = params[name].data.map((_, index) => -bound + 2 * bound * uniform(42, name, index));
      assert.deepEqual(params[name].data, expected, name);
    }
  });

  it("gives open dimensions their defaults", async () => {
    const model = await program({ a: ["?", "?", "?", "?"], b: [2, "?", "?", 1], c: ["?", "?"] }, ["(%a, %b, %c)"]);
    const { outputs } = await model.run({}, { fill: 1 });
    assert.deepEqual(
      outputs.map(({ shape }) => shape.join("x")),
      ["1x3x224x224", "2x224x224x1", "1x1"],
    );
  });

  it("suits each role, and says what it assumed", async () => {
    const model = await program({ table: [7, 4], ids: typeText(["?", 50], "int64"), g: [4], b: [4], m: [4], v: [4] }, [
      "%0 = take(%table, %ids, axis=0)",
      "nn.batch_norm(%0, %g, %b, %m, %v, axis=2)",
    ]);
    const trace = await model.run({}, { fill: 1 });
    assert.deepEqual([trace.stats("ids").min, trace.stats("ids").max], [0, 6]);
    assert.ok(trace.stats("v").min >= 0.5);
    assert.match(trace.warnings.join(), /ids was generated as Tensor\[\(1, 50\)/);
    await assert.rejects((await load("def @main(%x) { exp(%x) }")).run({}, { fill: 1 }), failure("missing-value", "x"));
  });
});

describe("a trace", () => {
  it("gives tuples as arrays, and their fields in records", async () => {
    const model = await program({ x: [4] }, ["%0 = split(%x, indices_or_sections=2)", "(%0, %x)"]);
    const trace = await model.run({ x: [1, 2, 3, 4] });
    assert.deepEqual(trace.get("%0"), [floats([2], [1, 2]), floats([2], [3, 4])]);
    assert.deepEqual(trace.get("%0.1"), floats([2], [3, 4]));
    assert.equal(trace.outputs.length, 3);
    assert.deepEqual(Object.keys(trace.toRecord([0, "%x"])), ["%0.0", "%0.1", "%x"]);
    assert.throws(() => trace.get("%0.2"), failure("name", "field 2"));
  });

  it("gives a node's operands, literals too", async () => {
    assert.deepEqual((await (await forked()).run(inputs)).operands("%0"), [floats([2], [1, -2]), floats([], [2])]);
  });

  it("summarises the finite values, and counts the rest", async () => {
    const trace = await (await program({ x: [7] }, ["copy(%x)"])).run({ x: [0, 2, 4, 10, NaN, Infinity, -Infinity] });
    const { histogram, std, ...rest } = trace.stats("output");
    assert.deepEqual(rest, { min: 0, max: 10, mean: 4, zeros: 1, nans: 1, infs: 2 });
    assert.ok(Math.abs(std - Math.sqrt(14)) < 1e-12);
    assert.deepEqual(
      histogram.flatMap((count, bin) => Array(count).fill(bin)),
      [0, 12, 25, 63],
    );
  });

  it("is not changed by writing to what it gave, or to the inputs", async () => {
    const x = Float32Array.of(1, -2);
    const pending = (await forked()).run({ ...inputs, x });
    x.fill(0);
    const trace = await pending;
    trace.get("%0").data.fill(9);
    trace.outputs[0].data.fill(9);
    assert.deepEqual([trace.get("%0"), trace.outputs[0]].flatMap(valuesOf), [2, -4, -8, -10]);
  });

  it("reads a long row of views from the far end", async () => {
    const lines = Array.from({ length: 5000 }, (_, i) => `%${i} = reverse(${i ? `%${i - 1}` : "%x"}, axis=0)`);
    const trace = await (await program({ x: [2] }, [...lines, "abs(%4999)"])).run({ x: [1, 2] });
    const firsts = trace.names.reverse().map((name) => trace.get(name).data[0]);
    assert.deepEqual(firsts, [1, ...lines.map((_, i) => 1 + (i % 2))]);
  });

  it("of a model with everything bound is a run like any other", async () => {
    const model = (await forked()).bind(inputs);
    for (let run = 0; run < 2; run++) {
      const trace = await model.run();
      assert.ok(trace.timings.some((timing) => timing.fusedInto));
      assert.deepEqual(valuesOf(trace.get("%1")), [2, 0]);
    }
  });

  it("leaves the model working after a fault in the values", async () => {
    const model = await program({ x: typeText([2], "int32") }, ["divide(6, %x)"]);
    await assert.rejects(model.run({ x: [1, 0] }), failure("evaluation", "line 2", "divide"));
    assert.deepEqual(valuesOf((await model.run({ x: [2, 3] })).outputs[0]), [3, 2]);
  });
});

describe("long runs", () => {
  const counting = (steps) => `
    def @count(%n: int32, %a: float32) -> float32 {
      if (equal(%n, 0)) { %a } else { @count(subtract(%n, 1), add(%a, 1f)) }
    }
    def @main(%x: float32) { @count(${steps}, %x) }`;

  it("may overlap, and outlive their model", async () => {
    const model = await load(counting(50000));
    const runs = [model.run({ x: 0 }), model.run({ x: 5 })];
    model.dispose();
    assert.deepEqual(
      (await Promise.all(runs)).flatMap((trace) => valuesOf(trace.outputs[0])),
      [50000, 50005],
    );
  });

  it("can be cancelled from the event loop", async () => {
    const model = await load(counting(-1));
    const controller = new AbortController();
    setImmediate(() => controller.abort());
    await assert.rejects(model.run({ x: 0 }, { signal: controller.signal }), failure("cancelled"));
    await assert.rejects(model.run({ x: 0 }, { signal: AbortSignal.abort() }), failure("cancelled"));
  });

  it("can be cancelled straight away, however short", async () => {
    const controller = new AbortController();
    const pending = (await forked()).run(inputs, { signal: controller.signal });
    controller.abort();
    await assert.rejects(pending, failure("cancelled"));
  });

  it("leave no trace behind if onProgress throws", async () => {
    const model = await program({ x: [2] }, ["abs(%x)"]);
    const { traces } = memoryUsage();
    await assert.rejects(model.run({ x: [1, 2] }, { onProgress: () => assert.fail("mine") }), /mine/);
    assert.ok(memoryUsage().traces <= traces);
  });

  it("report progress by node", async () => {
    const seen = [];
    await (await forked()).run(inputs, { kernels: "reference", onProgress: (progress) => seen.push(progress) });
    assert.deepEqual(
      seen.map(({ done, total, name }) => `${done}/${total} ${name}`),
      ["1/4 %1", "2/4 %2", "3/4 output", "4/4 null"],
    );
  });
});
