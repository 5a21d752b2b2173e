// Constants whose type the text leaves out, as `print(mod)` does before type inference. The shapes are TVM's rules'.
import assert from "node:assert/strict";
import { test } from "node:test";
import { outputsOf, tensor, withModel } from "./support/text.mjs";

const withConstants = (data, body) => {
  let count = 0;
  return `def @main(%x: ${data}) {\n${body.replaceAll("#", () => `meta[relay.Constant][${count++}]`)}\n}`;
};
const [image, matrix] = ["Tensor[(1, 6, 6, 3), int8]", "Tensor[(2, 8), uint8]"];
const layer = 'channels=4, kernel_size=[3, 3], data_layout="NHWC", kernel_layout="HWIO", out_dtype="int32"';
const [scale, zero] = ["float32[]", "int32[]"];

/** The data's type, a call with # for each constant, and the types that those are generated in. */
const cases = [
  [image, `qnn.conv2d(%x, #, #, 0, 0.5f, #, ${layer})`, ["int8[3,3,3,4]", zero, scale]],
  [image, `qnn.conv2d_transpose(%x, #, 0, 0, 1f, 1f, ${layer}) /* span=up:0:0 */`, ["int8[3,3,3,4]"]],
  [matrix, 'qnn.dense(%x, #, 0, #, #, 1f, units=5, out_dtype="int32")', ["uint8[5,8]", zero, scale]],
  ["Tensor[(2, 8), float32]", 'nn.contrib_dense_pack(%x, #, units=6, weight_layout="NC2n")', ["float32[3,8,2]"]],
  [matrix, 'qnn.requantize(%x, #, #, 1f, 0, out_dtype="int8")', [scale, zero]],
  [matrix, "qnn.dequantize(%x, #, #)", [scale, zero]],
  [matrix, "qnn.sigmoid(%x, 1f, 0, #, #)", [scale, zero]],
  [matrix, "qnn.add(%x, #, 1f, 0, #, #, 1f, 0)", ["uint8[2,8]", scale, zero]],
  [matrix, "nn.pad(%x, #, pad_width=[[0, 0], [1, 1]])", ["uint8[]"]],
  [matrix, 'add(%x, full(#, shape=[8], dtype="uint8"))', ["uint8[]"]],
  [matrix, "where(#, %x, #)", ["bool[2,8]", "uint8[2,8]"]],
  [matrix, "%0 = fn (%p: Tensor[(3), int16], Primitive=1) { negative(%p) };\n%0(#)", ["int16[3]"]],
  [matrix, "let %c: Tensor[(3), int16] = #;\nnegative(%c)", ["int16[3]"]],
];

for (const [data, body, expected] of cases) {
  test(`generates what ${body.split("\n").at(-1).split("(")[0]} takes`, () =>
    withModel(withConstants(data, body), async (model) => {
      const trace = await model.run({}, { fill: 1 });
      const types = expected.map((_, i) => trace.get(`meta[relay.Constant][${i}]`));
      assert.deepEqual(
        types.map(({ dtype, shape }) => `${dtype}[${shape}]`),
        expected,
      );
    }));
}

test("a value that is given may be signed otherwise than the data, or have one for each channel", async () => {
  const text = withConstants("Tensor[(1, 2), uint8]", 'qnn.dense(%x, #, 0, #, 1f, 1f, units=2, out_dtype="int32")');
  const inputs = {
    x: tensor([1, 2], [200, 1], "uint8"),
    "meta[relay.Constant][0]": tensor([2, 2], [-1, 2, 3, -4], "int8"),
    "meta[relay.Constant][1]": tensor([2], [0, 1], "int32"),
  };
  assert.deepEqual(await outputsOf(text, inputs), [[-198, 395]]);
});
