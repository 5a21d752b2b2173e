// GroupQueryAttention as one kernel must give the bits of its nodes, their errors, and onnxruntime's values.
import assert from "node:assert/strict";
import { before, describe, it } from "node:test";
import { init, load } from "relayscope";
import { BUILDS } from "./support/kernel-properties.mjs";
import { runInOnnxruntime } from "./support/onnxruntime.mjs";
import { onnxModel, onnxNode } from "./support/protobuf.mjs";
import { chooser } from "./support/random-networks.mjs";
import { randomFloats } from "./support/stored-weights.mjs";

const integers = (shape, values) => ({ dtype: "int32", shape, data: Int32Array.from(values) });

/** The model, and a function that gives inputs for so many new and earlier tokens. */
function randomAttention(choose, features = choose.pick(2, 6, 16, 20)) {
  const { pick, between } = choose;
  const shared = pick(1, 2);
  const heads = shared * pick(1, 3);
  const [packed, rotates] = [pick(true, false), pick(true, true, false)];
  const widths = packed ? { q: heads + 2 * shared } : { q: heads, k: shared, v: shared };
  const pairs = features % 32 === 0 ? features / pick(2, 4) : between(1, features / 2);
  const weights = rotates ? { cos: randomFloats([40, pairs], choose), sin: randomFloats([40, pairs], choose) } : {};
  const operands = ["q", ...(packed ? ["", ""] : ["k", "v"]), "pastKey", "pastValue", "last", "total"];
  const node = onnxNode("GroupQueryAttention", [...operands, ...Object.keys(weights)], ["y", "keys", "values"], {
    domain: "com.microsoft",
    num_heads: heads,
    kv_num_heads: shared,
    do_rotary: Number(rotates),
    rotary_interleaved: pick(0, 1),
    local_window_size: pick(-1, -1, 3),
    ...pick({}, { scale: 0.3 }),
  });
  const shapesFor = (batch, tokens, past) => [
    ...Object.entries(widths).map(([name, count]) => [name, [batch, tokens, count * features]]),
    ...["pastKey", "pastValue"].map((name) => [name, [batch, shared, past, features]]),
  ];
  const inputs = {
    ...Object.fromEntries(shapesFor("batch", "tokens", "past")),
    last: { dtype: "int32", shape: ["batch"] },
    total: { dtype: "int32", shape: [] },
  };
  const inputsFor = (batch, tokens, past) => ({
    ...Object.fromEntries(shapesFor(batch, tokens, past).map(([name, shape]) => [name, randomFloats(shape, choose)])),
    last: integers([batch], new Array(batch).fill(past + tokens - 1)),
    total: integers([], [past + tokens]),
  });
  return { bytes: onnxModel({ nodes: [node], inputs, outputs: ["y", "keys", "values"], weights }), inputsFor };
}

/** Lengths that leave room in the cache, pad a sequence, or do not fit at all; and values that are not finite. */
function disturb(inputs, { pick, between }) {
  for (const { data } of [inputs.last, inputs.total]) data[between(0, data.length - 1)] += pick(0, 0, -1, -2, -3, 1);
  const { data } = inputs[pick("q", "pastKey", "pastValue")];
  data[between(0, data.length - 1)] = pick(0, Number.NaN, Number.POSITIVE_INFINITY);
}

async function outcomeOf(model, inputs, options, names) {
  try {
    const trace = await model.run(inputs, options);
    const fused = trace.timings.some(({ kernel }) => kernel === "simd.attention");
    const tensors = [...trace.outputs, ...names.map((name) => trace.get(name))];
    trace.dispose();
    // Plain arrays make all NaNs equal, and keep the sign of zero.
    return { fused, result: tensors.map(({ shape, data }) => [shape, Array.from(data)]) };
  } catch (error) {
    return { result: error.message };
  }
}

for (const build of BUILDS) {
  describe(`${build.simd} SIMD on ${build.threads} threads`, () => {
    before(() => init(build));

    it("it gives what the nodes give, and its inside can be read", async () => {
      const counts = { fused: 0, refused: 0 };
      for (let seed = 1; seed <= 40; seed++) {
        const choose = chooser(Math.imul(seed, 0x9e3779b1));
        const { bytes, inputsFor } = randomAttention(choose);
        const model = await load(bytes);
        const inner = model.nodes.filter(({ op }) => op === "nn.softmax").map(({ name }) => name);
        for (let round = 0; round < 4; round++) {
          const inputs = inputsFor(choose.pick(1, 2), choose.pick(1, 1, 5), choose.pick(0, 1, 7, 30));
          if (round > 1) disturb(inputs, choose);
          const whole = await outcomeOf(model, inputs, {}, inner);
          const apart = await outcomeOf(model, inputs, { keep: inner }, inner);
          assert.deepEqual(whole.result, apart.result, `seed ${seed}, round ${round}`);
          assert.ok(!apart.fused && (whole.fused || round > 1));
          if (whole.fused !== false) counts[whole.fused ? "fused" : "refused"]++;
        }
        model.dispose();
      }
      assert.ok(counts.fused > 100 && counts.refused > 10, JSON.stringify(counts));
    });
  });
}

it("a prompt and the steps after it agree with onnxruntime", async () => {
  for (let seed = 1; seed <= 6; seed++) {
    const { bytes, inputsFor } = randomAttention(chooser(Math.imul(seed, 0x9e3779b1)), 32);
    const feeds = [inputsFor(2, 6, 0), inputsFor(2, 1, 6), inputsFor(1, 1, 7), inputsFor(1, 4, 8)];
    const model = await load(bytes);
    for (const [step, expected] of (await runInOnnxruntime(bytes, feeds)).entries()) {
      const { fused, result } = await outcomeOf(model, feeds[step], { keep: [] }, []);
      assert.ok(fused);
      for (const [index, { shape, data }] of [expected.y, expected.keys, expected.values].entries()) {
        assert.deepEqual(result[index][0], shape);
        assert.ok(
          data.every((value, i) => Math.abs(value - result[index][1][i]) < 1e-4),
          `seed ${seed}, step ${step}`,
        );
      }
    }
    model.dispose();
  }
});
