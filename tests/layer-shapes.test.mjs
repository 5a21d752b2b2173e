// What the layers' shape rules tell before a run. The shapes are worked by hand.
import assert from "node:assert/strict";
import { test } from "node:test";
import { load } from "relayscope";

async function shapesOf(parameters, body) {
  const model = await load(`def @main(${parameters}) { ${body} }`);
  const shapes = { weights: model.inputs[1].shape, result: model.outputs[0].shape };
  model.dispose();
  return shapes;
}

const NHWC = 'data_layout="NHWC", kernel_layout=';
const UNTYPED_WEIGHTS = [
  ["nn.conv2d(%x, %w, channels=10, kernel_size=[3, 2], groups=2)", [10, 2, 3, 2], [1, 10, 3, 5]],
  [`nn.conv2d(%x, %w, channels=10, kernel_size=[3, 2], ${NHWC}"HWIO")`, [3, 2, 6, 10], [1, 2, 4, 10]],
  [`nn.conv2d(%x, %w, channels=12, kernel_size=[3, 2], groups=6, ${NHWC}"HWOI")`, [3, 2, 6, 2], [1, 2, 4, 12]],
  [
    'nn.conv2d(%x, %w, channels=10, kernel_size=[1, 1], groups=2, kernel_layout="GOIHW")',
    [2, 5, 2, 1, 1],
    [1, 10, 5, 6],
  ],
  ["nn.conv2d_transpose(%x, %w, channels=10, kernel_size=[3, 2], groups=2)", [4, 5, 3, 2], [1, 10, 7, 7]],
  ["nn.dense(%x, %w, units=7)", [7, 6], [1, 4, 5, 7]],
  ["nn.matmul(%x, %w, units=7, transpose_a=True)", [5, 7], [1, 4, 6, 7]],
  ["nn.layer_norm(%x, %w, %w)", [6], [1, 4, 5, 6]],
  ["nn.instance_norm(%x, %w, %w)", [4], [1, 4, 5, 6]],
];

for (const [call, weights, result] of UNTYPED_WEIGHTS) {
  test(`untyped weights get their shape in ${call}`, async () => {
    assert.deepEqual(await shapesOf("%x: Tensor[(1, 4, 5, 6), float32], %w", call), { weights, result });
  });
}

test("depthwise weights with a multiplier may leave their channels unknown", async () => {
  const { result } = await shapesOf(
    "%x: Tensor[(1, 3, 3, 2), float32], %w: Tensor[(2, 2, ?, 3), float32]",
    `nn.conv2d(%x, %w, channels=6, groups=2, ${NHWC}"HWOI")`,
  );
  assert.deepEqual(result, [1, 2, 2, 6]);
});

test("packed weights may leave their block unknown", async () => {
  const parameters = "%x: Tensor[(2, 6), float32], %w: Tensor[(3, 6, ?), float32]";
  assert.deepEqual((await shapesOf(parameters, "nn.contrib_dense_pack(%x, %w, units=None)")).result, [2, null]);
});

test("Winograd weights that could be read in two ways are refused", async () => {
  const parameters = "%x: Tensor[(1, 6, 6, 8), float32], %w: Tensor[(4, 4, 8, 8), float32]";
  const attributes = `tile_size=2, channels=8, kernel_size=[3, 3], ${NHWC}"HWIO"`;
  const call = `nn.contrib_conv2d_winograd_without_weight_transform(%x, %w, ${attributes})`;
  await assert.rejects(shapesOf(parameters, call), { code: "operator", message: /inputs or their outputs first/ });
});
