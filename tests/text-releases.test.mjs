// The spellings and defaults of older releases. Expected values are worked by hand from each release's definitions.
import assert from "node:assert/strict";
import { test } from "node:test";
import { moduleOf, outputsOf, printed, tensor } from "./support/text.mjs";

const row = { x: tensor([1, 1, 1, 2], [0, 3]) };
const square = { a: tensor([1, 2, 2], [1, 2, 3, 4]) };
const channels = { x: tensor([1, 2, 1, 1], [1, 10]), w: tensor([2, 2, 1, 1], [1, 2, 3, 4]) };
const bytes = { q: tensor([1, 2], [10, 20], "uint8") };
const scattered = { d: tensor([3], [1, 1, 1]), i: tensor([1], [2], "int32"), u: tensor([1], [5]) };
const six = { x: tensor([6], [1, 2, 3, 4, 5, 6]) };

const cases = {
  "nn.pad's pad_value": ["", six, "nn.pad(%x, pad_value=7f, pad_width=[[1, 0]])", [7, 1, 2, 3, 4, 5, 6]],
  "nn.batch_matmul transposes in 0.6": ["v0.0.4", square, "nn.batch_matmul(%a, %a)", [5, 11, 11, 25]],
  "a later line shows that nn.batch_matmul is old": [
    "",
    square,
    "%0 = nn.batch_matmul(%a, %a);\nnn.pad(%0, pad_width=[[0, 0], [0, 0], [0, 0]])",
    [5, 11, 11, 25],
  ],
  "nn.conv2d_transpose's OI is IO in 0.6": [
    "v0.0.4",
    channels,
    'nn.conv2d_transpose(%x, %w, kernel_layout="OIHW")',
    [31, 42],
  ],
  "its default is OI from 0.8 to 0.11": [
    "",
    { ...channels, w: tensor([1, 2, 1, 1], [1, 2]) },
    "nn.conv2d_transpose(%x, %w)",
    [21],
  ],
  "image.resize aligns corners in 0.6": ["v0.0.4", row, "image.resize(%x, size=[1, 4])", [0, 1, 2, 3]],
  "unless told not to": ["v0.0.4", row, "image.resize(%x, size=[1, 4], align_corners=False)", [0, 1.5, 3, 3]],
  "and centres pixels in 0.7": ['#[version = "0.0.5"]', row, "image.resize(%x, size=[1, 4])", [0, 0.75, 2.25, 3]],
  "nn.upsampling's one scale": [
    "v0.0.1",
    row,
    'nn.upsampling(%x, scale=2, method="NEAREST_NEIGHBOR")',
    [0, 0, 3, 3, 0, 0, 3, 3],
  ],
  scatter: ["", scattered, "scatter(%d, %i, %u, axis=0)", [1, 1, 5]],
  scatter_add: ["", scattered, "scatter_add(%d, %i, %u, axis=0)", [1, 1, 6]],
  "contrib.ndarray_size": ["", six, 'contrib.ndarray_size(%x, dtype="int32")', [6]],
  "qnn.dequantize of 0.6": ["", bytes, "qnn.dequantize(%q, input_zero_point=4, input_scale=0.5f)", [3, 8]],
  "qnn.requantize of 0.6": [
    "",
    bytes,
    'qnn.requantize(%q, input_scale=1f, input_zero_point=2, output_scale=2f, output_zero_point=1, out_dtype="int8")',
    [5, 10],
  ],
  "qnn.dense of 0.6": [
    "",
    bytes,
    'qnn.dense(%q, %q, units=1, out_dtype="int32", input_zero_point=1, kernel_zero_point=2)',
    [9 * 8 + 19 * 18],
  ],
  "strided_slice of mid-2020": [
    "",
    six,
    "strided_slice(%x, meta[relay.Constant][0], meta[relay.Constant][1], meta[relay.Constant][2], begin=[1], end=[5], strides=[2])",
    [2, 4],
  ],
  "reshape of mid-2020": ["", row, "reshape(%x, meta[relay.Constant][0], newshape=[2], reverse=False)", [0, 3]],
  "split's points from its type": [
    "",
    six,
    "split(%x, indices_or_sections=[meta[runtime.BoxInt][0]]) /* ty=(Tensor[(4), float32], Tensor[(2), float32]) */.1",
    [5, 6],
  ],
  "broadcast_to's shape from its type": [
    "",
    row,
    "broadcast_to(%x, meta[relay.attrs.InitOpAttrs][0]) /* ty=Tensor[(1, 1, 2, 2), float32] */",
    [0, 3, 0, 3],
  ],
  "arange's repeated arguments": ["", {}, 'arange(1f, 3f, 1f, start=meta[relay.Constant][0], dtype="float32")', [1, 2]],
  "a bare number typed by its comment": ["", {}, "add(2 /* ty=int64 */, 3i64)", [5n]],
  "a bare number typed by the other operand": ["", { x: tensor([1], [0], "float64") }, "add(0.1, %x)", [0.1]],
  "a comment of 0.5 in the middle of a call": ["v0.0.1", {}, "add(2 // ty=float32, 1f) // ty=float32", [3]],
  "a tuning hint that is not set": [
    "",
    bytes,
    'nn.dense(%q, %q, out_dtype="int32", auto_scheduler_rewritten_layout="")',
    [500],
  ],
};

for (const [name, [header, inputs, body, expected]] of Object.entries(cases)) {
  test(name, async () => {
    const text = moduleOf(header, inputs, body);
    assert.deepEqual(await outputsOf(text, inputs), [expected]);
    assert.deepEqual(await outputsOf(await printed(text), inputs), [expected]);
  });
}

test("non-maximum suppression with the arguments of 0.6 and of 0.7", async () => {
  const [first, overlapping, apart] = [
    [0, 0.75, 0, 0, 2, 2],
    [0, 0.5, 0, 0, 2, 2],
    [0, 0.25, 5, 5, 6, 6],
  ];
  const inputs = {
    boxes: tensor([1, 3, 6], [...first, ...overlapping, ...apart]),
    count: tensor([1], [3], "int32"),
    order: tensor([1, 3], [0, 1, 2], "int32"),
  };
  for (const operands of ["%boxes, %count", "%boxes, %count, %order, -1"]) {
    const call = `vision.non_max_suppression(${operands}, iou_threshold=0.5f, return_indices=False, invalid_to_bottom=True)`;
    assert.deepEqual(await outputsOf(moduleOf("", inputs, call), inputs), [[...first, ...apart, ...Array(6).fill(-1)]]);
  }
});
