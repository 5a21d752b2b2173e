// Numbers as they are typed, and as NumPy, PyTorch and TensorFlow print them: in the page's dialog and in a text file.
import assert from "node:assert/strict";
import { before, test } from "node:test";
import { init, readTensor } from "relayscope";
import { importBundled } from "./support/bundle.mjs";
import { floats } from "./support/programs.mjs";

const { parseTensor } = await importBundled("web/inputs/tensors.ts");
before(() => init({ threads: 1 }));

const typed = async (text, shape, dtype = "float32") => parseTensor(text, dtype, shape);
const saved = (text, shape, dtype = "float32") => readTensor(Buffer.from(text), { type: { dtype, shape } });
const open = [null, null];

test("a printed tensor gives its numbers, and the shape of its brackets", async () => {
  const texts = [
    "[[1, -2.5], [3e4, nan]]",
    "array([[ 1.0e+00, -2.5e+00],\n       [ 3.0e+04,      nan]], dtype=float32)",
    "[[ 1.0e+00 -2.5e+00]\r\n [ 3.0e+04      nan]]\r\n",
    "[array([ 1. , -2.5], dtype=float32), array([30000.,    nan], dtype=float32)]",
    "[[np.float32(1.0), np.float32(-2.5)], [np.float32(30000.0), np.float32(nan)]]",
    "x = np.array([[1., -2.5], [30000., np.nan],], np.float32)",
    "tensor([[ 1.0000e+00, -2.5000e+00],\n        [ 3.0000e+04,         nan]], device='cuda:0', dtype=torch.float16,\n       grad_fn=<AddBackward0>)",
    "Parameter containing:\ntensor([[1., -2.5000], [30000., nan]], requires_grad=True)",
    "tf.Tensor(\n[[ 1.0e+00 -2.5e+00]\n [ 3.0e+04      nan]], shape=(2, 2), dtype=float32)",
    "<tf.Tensor: shape=(2, 2), dtype=float32, numpy=\narray([[ 1.0e+00, -2.5e+00],\n       [ 3.0e+04,      nan]], dtype=float32)>",
    "<tvm.nd.NDArray shape=(2, 2), cpu(0)>\narray([[1., -2.5], [30000., nan]], dtype=float32)",
    "[1 −2.5; 3e4 NaN]",
    "[[1 -2.5]; [3e4 NaN]]",
    "tf.constant([1, -2.5, 3e4, np.nan], shape=[2, 2])",
  ];
  for (const read of [typed, saved]) {
    for (const text of texts)
      assert.deepEqual(await read(text, open), floats([2, 2], [1, -2.5, 3e4, Number.NaN]), text);
    assert.deepEqual(
      (await read("[[[0 1]\n  [2 3]]\n\n [[4 5]\n  [6 7]]]", [null, ...open, null])).shape,
      [1, 2, 2, 2],
    );
    assert.deepEqual((await read("array([], shape=(0, 3), dtype=float64)", open)).shape, [0, 3]);
    assert.deepEqual([...(await read("[np.True_, np.False_]", [2], "bool")).data], [1, 0]);
    assert.deepEqual([...(await read("tensor([9007199254740993])", open, "int64")).data], [9007199254740993n]);
    assert.deepEqual(await read("<tf.Tensor: shape=(), dtype=float32, numpy=1.5>", []), floats([], [1.5]));
  }
});

test("what does not say where each number belongs is refused, by its cause", async () => {
  const faults = [
    ["array([   0,    1,    2, ..., 1997, 1998, 1999], shape=(2000,))", /left out in printing/],
    ["[[0. 0. ... 0. 0.]\n ...\n [0. 0. ... 0. 0.]]", /line 1.*left out in printing/],
    ["tensor([[1, 2, 3],\n [4]])", /line 2.*differ in length/],
    ["tensor([[1, 2], 3, 4])", /differ in length/],
    ["[1 2; 3]", /differ in length/],
    ["tensor([[1, 2], [3, 4", /cut short/],
    ["tensor([1,, 2])", /out of place/],
    ["tensor([1, 2], [3, 4])", /out of place/],
    ["array([1,5 2,5])", /commas and some by spaces/],
    ["tf.Tensor([[1 2] [3 4]], shape=(1, 4), dtype=int32)", /the text says \(1, 4\)/],
    ["[np.ndarray((2, 3))]", /is code/],
    ["array(np.ones((2, 2)))", /is code/],
    [`array(${"[".repeat(10_000)}`, /nested more than/],
  ];
  for (const read of [typed, saved])
    for (const [text, cause] of faults) await assert.rejects(read(text, open), cause, text);
});

test("typed brackets and lines are never reshaped, while a flat list fills the shape", async () => {
  await assert.rejects(typed("[[1, 2, 3], [4, 5, 6]]", [3, 2]), /brackets have the shape \(2, 3\).*transposed/);
  await assert.rejects(typed("[[1, 2], [3, 4]]", [1, null]), /does not fit \(1, \?\)/);
  await assert.rejects(typed("1 2 3\n4 5 6", [null, 2]), /lines have the shape \(2, 3\)/);
  await assert.rejects(typed("1 2 3\n4 5", open), /lines differ in length/);
  await assert.rejects(typed("[7]", [3]), /takes 3 numbers/);
  await assert.rejects(typed("", open), /there are 0/);
  const shapes = [
    ["1 2\n3 4", open, [2, 2]],
    ["(1, 2), (3, 4)", open, [2, 2]],
    ["[[1], [2]]", open, [2, 1]],
    ["[1, 2, 3, 4]", open, [1, 4]],
    ["[1, 2, 3, 4]", [2, 2], [2, 2]],
    ["1, 2, 3,\n4", [2, 2], [2, 2]],
    ["tensor(7.)", [2, 3], [2, 3]],
  ];
  for (const [text, declared, shape] of shapes) assert.deepEqual((await typed(text, declared)).shape, shape, text);
});
