// The first NaN or infinity of a run, and its explanation. Expected values follow from IEEE 754 by hand.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { load } from "relayscope";
import { failure, floats, program, typeText } from "./support/programs.mjs";

const ones = (shape, changes = {}) => {
  const tensor = floats(shape, new Array(shape.reduce((a, b) => a * b, 1)).fill(1));
  Object.assign(tensor.data, changes);
  return tensor;
};
const shapesOf = (record) => Object.fromEntries(Object.entries(record).map(([name, { shape }]) => [name, shape]));
const elements = ({ operands }) => operands.map(({ name, index, value }) => [name, index, value]);
const vector = (...values) => floats([values.length], values);

/** The answers must not depend on what is kept or stored, nor on the kernels. */
async function diagnose(model, inputs, options = {}) {
  const answers = [];
  for (const variant of [{}, { keep: [] }, { memory: 0 }, { kernels: "reference" }, { kernels: "loops" }]) {
    const trace = await model.run(inputs, { ...options, ...variant });
    answers.push({ first: trace.firstNonFinite(), ...trace.explainNonFinite() });
    assert.deepEqual(answers.at(-1), answers[0], JSON.stringify(variant));
  }
  return answers[0];
}

const run = async (inputs, lines, params = {}) =>
  diagnose(
    await program(shapesOf({ ...inputs, ...params }), lines, Object.keys(params).length ? { params } : {}),
    inputs,
  );

describe("firstNonFinite", () => {
  it("is null for a finite run, even with infinite bounds", async () => {
    const lines = ["%0 = clip(%x, a_min=0f, a_max=inff)", "%1 = minimum(%0, inff)", "maximum(%1, %low)"];
    const found = await run({ x: vector(1, 2) }, lines, { low: floats([], [-Infinity]) });
    assert.equal(found.first, null);
    assert.equal(found.benign, true);
    assert.deepEqual(found.harmless.map(({ name, purpose, endsAt }) => [name, purpose, endsAt]).sort(), [
      ["%1", "bound", "%1"],
      ["low", "bound", "output"],
    ]);
    assert.deepEqual(await run({ x: vector(1, 2) }, ["exp(%x)"]), { first: null });
  });

  it("names an input, a weight, or a node that was set", async () => {
    const lines = ["%0 = negative(%x)", "%1 = nn.dense(%0, %w)", "nn.relu(%1)"];
    const input = await run({ x: ones([1, 3], { 2: Number.NaN }) }, lines, { w: ones([2, 3]) });
    assert.deepEqual([input.first, input.cause, input.index, input.usedBy], ["x", "input", [0, 2], "%0"]);
    const weight = await run({ x: ones([1, 3]) }, lines, { w: ones([2, 3], { 4: Infinity }) });
    assert.deepEqual([weight.first, weight.cause, weight.index, weight.usedBy], ["w", "weight", [1, 1], "%1"]);
    const model = await program({ x: [1, 3], w: [2, 3] }, lines);
    const set = await diagnose(model, { w: ones([2, 3]) }, { set: { "%0": ones([1, 3], { 0: Number.NaN }) } });
    assert.deepEqual([set.first, set.name, set.cause], ["%0", "%0", "set"]);
  });

  it("sees what a later node hides, and only what was run", async () => {
    const lines = ["%0 = abs(%x)", "%1 = log(%x)", "%2 = greater(%x, 0f)", "where(%2, %1, %0)"];
    const found = await run({ x: vector(1, -1) }, lines);
    assert.deepEqual([found.first, found.name, found.reachesOutput, found.benign], ["%1", "%1", false, true]);
    const model = await program({ x: [2] }, lines);
    assert.equal((await model.run({ x: [1, -1] }, { until: "%0" })).firstNonFinite(), null);
  });

  it("fails for a trace that was disposed", async () => {
    const trace = await (await program({ x: [] }, ["exp(%x)"])).run({ x: 1 });
    trace.dispose();
    assert.throws(() => trace.firstNonFinite(), failure("disposed"));
  });
});

describe("the cause", () => {
  const cases = [
    ["log(%a)", 0, 1, -Infinity, "log-of-zero"],
    ["log(%a)", -2, 1, Number.NaN, "log-of-negative"],
    ["sqrt(%a)", -2, 1, Number.NaN, "negative-root"],
    ["power(%a, %b)", -2, 0.5, Number.NaN, "negative-root"],
    ["rsqrt(%a)", 0, 1, Infinity, "division-by-zero"],
    ["divide(%a, %b)", 0, 0, Number.NaN, "zero-by-zero"],
    ["divide(%a, %b)", -3, 0, -Infinity, "division-by-zero"],
    ["divide(%a, %b)", Infinity, Infinity, Number.NaN, "infinity-by-infinity"],
    ["subtract(%a, %b)", Infinity, Infinity, Number.NaN, "infinity-minus-infinity"],
    ["multiply(%a, %b)", 0, -Infinity, Number.NaN, "zero-times-infinity"],
    ["multiply(%a, %b)", 2 ** 100, 2 ** 100, Infinity, "overflow"],
    ["exp(%a)", 89, 1, Infinity, "overflow"],
    ['cast(%a, dtype="float16")', 65520, 1, Infinity, "overflow"],
    ["acos(%a)", 1.5, 1, Number.NaN, "out-of-domain"],
  ];
  for (const [call, a, b, value, cause] of cases) {
    it(`of ${call} for ${a} and ${b} is ${cause}`, async () => {
      const found = await run({ a: ones([2, 3], { 5: a }), b: ones([1, 2, 3], { 5: b }) }, [call]);
      assert.deepEqual(
        [found.name, found.index, found.value, found.cause],
        ["output", call.includes("%b") ? [0, 1, 2] : [1, 2], value, cause],
      );
      assert.deepEqual(elements(found), [["a", [1, 2], a], ...(call.includes("%b") ? [["b", [0, 1, 2], b]] : [])]);
    });
  }

  it("is a negative variance, in a batch norm or spelt out", async () => {
    const params = { g: ones([2]), b: ones([2]), m: ones([2]), bn_var: vector(1, -0.5) };
    const norm = await run({ x: ones([1, 2, 2, 2]) }, ["%0 = nn.batch_norm(%x, %g, %b, %m, %bn_var)", "%0.0"], params);
    assert.deepEqual([norm.first, norm.field, norm.index, norm.count], ["%0", 0, [0, 1, 0, 0], 4]);
    assert.deepEqual([norm.cause, elements(norm)[4]], ["negative-variance", ["bn_var", [1], -0.5]]);
    const spelt = await run({ bn_var: params.bn_var }, ["%0 = add(%bn_var, 0.25f)", "sqrt(%0)"]);
    assert.equal(spelt.message, "output[1] is NaN: a negative variance, in sqrt of %0[1] = -0.25.");
  });

  it("names the field of a tuple that an operand is", async () => {
    const found = await run({ x: vector(1, 2, 3, -1) }, ["%0 = split(%x, indices_or_sections=2)", "log(%0.1)"]);
    assert.deepEqual(elements(found), [["%0.1", [1], -1]]);
  });

  it("is a variance of zero for a constant row without an epsilon", async () => {
    const inputs = { x: floats([2, 2], [1, 2, 3, 3]), g: ones([2]), b: ones([2]) };
    const found = await run(inputs, ["nn.layer_norm(%x, %g, %b, epsilon=0f)"]);
    assert.deepEqual([found.index, found.cause], [[1, 0], "zero-variance"]);
  });

  it("is the pair that overflows a convolution, among larger values that do not", async () => {
    // x[0, 1, 2, 3] meets w[2, 1, 0, 0] only at (2, 3). x[0, 0, 0, 0] is larger, and meets ones.
    const inputs = { x: ones([1, 2, 5, 5], { 0: 2 ** 110, 38: 2 ** 100 }) };
    const params = { w: ones([3, 2, 2, 2], { 20: 2 ** 40 }) };
    const found = await run(inputs, ["%0 = nn.conv2d(%x, %w)", "nn.relu(%0)"], params);
    assert.deepEqual([found.first, found.name, found.index, found.cause], ["%0", "%0", [0, 2, 2, 3], "overflow"]);
    assert.deepEqual(elements(found), [
      ["x", [0, 1, 2, 3], 2 ** 100],
      ["w", [2, 1, 0, 0], 2 ** 40],
    ]);
  });

  it("follows an infinity back through sums and moves to the element where it began", async () => {
    const lines = [
      "%0 = exp(%x)",
      "%1 = transpose(%0)",
      "%2 = (%1, %1)",
      "%3 = concatenate(%2)",
      "%4 = sum(%3, axis=[0])",
    ];
    const found = await run({ x: ones([2, 3], { 5: 100 }) }, [...lines, "subtract(%4, %4)"]);
    assert.deepEqual([found.first, found.name, found.index], ["%0", "output", [1]]);
    assert.deepEqual(
      found.origins.map(({ name, index, cause }) => [name, index, cause]),
      [["%0", [1, 2], "overflow"]],
    );
  });

  it("names both infinities of a sum, and the one of a product with zero", async () => {
    const x = floats([2, 3], [1, 1, 1, Infinity, 1, -Infinity]);
    const sum = await run({ x }, ["sum(%x, axis=[1])"]);
    assert.equal(sum.cause, "infinity-minus-infinity");
    assert.deepEqual(elements(sum), [
      ["x", [1, 0], Infinity],
      ["x", [1, 2], -Infinity],
    ]);
    const product = await run({ x: ones([1, 3], { 1: Infinity }) }, ["nn.dense(%x, %w)"], {
      w: ones([2, 3], { 4: 0 }),
    });
    assert.deepEqual(
      [product.index, product.cause, product.origins[0].cause],
      [[0, 1], "zero-times-infinity", "input"],
    );
  });
});

describe("a mask", () => {
  const attention = ["%0 = add(%x, %mask)", "%1 = nn.softmax(%0)", "%2 = multiply(%1, %y)"];
  const inputs = { x: ones([2, 2]), mask: floats([2, 2], [0, -Infinity, 0, 0]), y: ones([2, 2]) };

  it("is harmless", async () => {
    const found = await run(inputs, [...attention, "sqrt(%2)"]);
    assert.deepEqual([found.first, found.cause, found.benign], ["mask", "mask", true]);
    assert.deepEqual(found.harmless, [{ name: "mask", purpose: "mask", endsAt: "%1" }]);
  });

  it("is not taken for the origin of a later NaN", async () => {
    const found = await run({ ...inputs, y: ones([2, 2], { 3: -1 }) }, [...attention, "sqrt(%2)"]);
    assert.deepEqual([found.name, found.cause, found.benign], ["output", "negative-root", false]);
    assert.deepEqual(elements(found), [["%2", [1, 1], -0.5]]);
    assert.match(found.summary, /The infinity in mask is a mask, and ends at %1/);
  });

  it("is told from an overflow in the same tensor", async () => {
    const lines = ["%0 = exp(%x)", "%1 = add(%0, %mask)", "nn.softmax(%1)"];
    const found = await run({ x: ones([2, 2], { 2: 100 }), mask: inputs.mask }, lines);
    assert.deepEqual([found.index, found.cause], [[1, 0], "infinity-minus-infinity"]);
    assert.deepEqual(
      found.origins.map(({ name, cause }) => [name, cause]),
      [["%0", "overflow"]],
    );
  });

  it("is to blame when it covers a whole row", async () => {
    const mask = floats([2, 2], [0, 0, -Infinity, -Infinity]);
    const found = await run({ ...inputs, mask }, [...attention, "sqrt(%2)"]);
    assert.deepEqual([found.name, found.index, found.cause], ["%1", [1, 0], "all-masked"]);
    assert.deepEqual([found.origins.map(({ name }) => name), found.harmless], [["mask"], []]);
  });

  it("may be a literal, and a NaN that is thrown away does not hide the one that counts", async () => {
    const lines = ["%0 = greater(%x, 0f)", "%1 = sqrt(%x)", "%2 = where(%0, %1, -inff)", "%3 = nn.softmax(%2)"];
    const found = await run({ x: vector(4, -1) }, [...lines, "divide(%3, %3)"]);
    assert.deepEqual([found.first, found.name, found.cause], ["%1", "output", "zero-by-zero"]);
    assert.deepEqual(found.harmless, [{ name: "%2", purpose: "mask", endsAt: "%3" }]);
  });
});

describe("inside functions", () => {
  const loop = (rounds, step, after) => `def @main(%x: float32) {
  let %loop = fn (%i: int32, %a: float32) -> float32 {
    %0 = less(%i, ${rounds});
    if (%0) { %1 = ${step}; %2 = add(%i, 1); %loop(%2, %1) } else { %a }
  };
  %3 = %loop(0, %x);
  ${after}
}`;

  it("finds the round of a loop", async () => {
    // 2 squared seven times is 2^128.
    const found = await diagnose(await load(loop(20, "multiply(%a, %a)", "negative(%3)")), { x: 2 });
    assert.deepEqual([found.first, found.name, found.round, found.cause], ["%1", "%1", 6, "overflow"]);
    assert.deepEqual(elements(found)[0], ["%1", [], 2 ** 64]);
  });

  it("follows an infinity back through 20,000 rounds", async () => {
    const model = await load(loop(20000, "add(%a, %a)", "multiply(%3, 0f)"));
    const { cause, origins } = (await model.run({ x: 1 }, { keep: [] })).explainNonFinite();
    assert.deepEqual([cause, origins[0].name, origins[0].round], ["zero-times-infinity", "%1", 127]);
  });

  it("names the operator in a fused function, and what was passed to it", async () => {
    const type = typeText([2]);
    const model = await load(`def @main(%x: ${type}, %y: ${type}) {
  %2 = fn (%p0: ${type}, %p1: ${type}, Primitive=1) { %0 = abs(%p0); %1 = divide(%0, %p1); tanh(%1) };
  %2(%x, %y)
}`);
    const found = await diagnose(model, { x: [1, 0], y: [1, 0] });
    assert.equal(found.first, "%1");
    assert.equal(found.message, "%1[1] is NaN: zero divided by zero, in divide of %0[1] = 0 and y[1] = 0.");
  });
});
