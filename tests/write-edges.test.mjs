// Uses of operators where onnxruntime, with its optimisations on, does not do as Relay does unless the writer helps.
import assert from "node:assert/strict";
import { test } from "node:test";
import { load } from "relayscope";
import { runInOnnxruntime } from "./support/onnxruntime.mjs";

const relay = (text) => load(`#[version = "0.0.5"]\n${text}`);

async function assertCubicAgrees(x, size, tolerance) {
  const model = await relay(`def @main(%x: Tensor[(${x.shape}), ${x.dtype}]) {
    image.resize2d(%x, size=[${size}], roi=[0f, 0f, 0f, 0f], layout="NHWC", method="cubic")
  }`);
  const [expected] = (await model.run({ x })).outputs;
  const [{ output }] = await runInOnnxruntime(model.toOnnx(), [{ x }]);
  assert.deepEqual(output.shape, expected.shape);
  for (const [i, value] of expected.data.entries()) {
    assert.ok(Math.abs(output.data[i] - value) <= tolerance, `element ${i} is ${output.data[i]}, not ${value}`);
  }
}

test("a float that an integer cannot hold wraps", async () => {
  const x = { dtype: "float32", shape: [4], data: Float32Array.of(-5.5, 300.1, -70000, 3.7) };
  const arrays = { uint8: Uint8Array, int8: Int8Array, uint16: Uint16Array, int16: Int16Array, uint32: Uint32Array };
  for (const [dtype, array] of Object.entries(arrays)) {
    const model = await relay(`def @main(%x: Tensor[(4), float32]) { cast(%x, dtype="${dtype}") }`);
    const [{ output }] = await runInOnnxruntime(model.toOnnx(), [{ x }]);
    assert.deepEqual(output.data, array.from(x.data));
    assert.deepEqual((await model.run({ x })).outputs[0].data, output.data);
  }
});

test("a cubic resize of bytes wraps where it overshoots", () =>
  assertCubicAgrees({ dtype: "uint8", shape: [1, 1, 4, 1], data: Uint8Array.of(0, 0, 255, 255) }, [1, 8], 0));

test("a cubic resize shrinks an image whose channels are last", () => {
  const data = Float32Array.from({ length: 72 }, (_, i) => Math.sin(i * i));
  return assertCubicAgrees({ dtype: "float32", shape: [1, 6, 6, 2], data }, [4, 3], 1e-5);
});

test("a pool with gaps that pads itself on an open axis is refused", async () => {
  const model = await relay(`def @main(%x: Tensor[(1, 1, ?), float32]) {
    onnx.max_pool_values(%x, pool_size=[1], strides=[3], auto_pad="SAME_UPPER")
  }`);
  assert.throws(() => model.toOnnx(), { code: "operator", message: /onnx.max_pool_values with auto_pad on open axes/ });
});

test("an unbound scale is refused as such", async () => {
  const model = await relay(`def @main(%x: Tensor[(2), int32], %scale: float32) {
    qnn.requantize(%x, %scale, 0, 0.5f, 0, out_dtype="int8")
  }`);
  assert.throws(() => model.toOnnx(), { code: "operator", message: /qnn.requantize with a scale that is unbound/ });
});
