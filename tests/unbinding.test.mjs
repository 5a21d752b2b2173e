// Taking a bound value back.
import assert from "node:assert/strict";
import { test } from "node:test";
import { load } from "relayscope";

const floats = (...values) => ({ dtype: "float32", shape: [values.length], data: Float32Array.from(values) });

test("an unbound parameter is an input again, of its declared type, and the others keep their values", async () => {
  const model = await load("def @main(%x: Tensor[(?), float32], %w: Tensor[(1), float32]) { multiply(%x, %w) }");
  const bound = model.bind({ x: floats(1, 2), w: floats(3) });
  const open = bound.unbind("x");
  assert.deepEqual(open.inputs, model.inputs.slice(0, 1));
  assert.deepEqual((await open.run({ x: floats(4, 5, 6) })).get("output"), floats(12, 15, 18));
  assert.deepEqual(bound.inputs, []);
  assert.throws(() => bound.unbind("y"), /\by\b/);
});
