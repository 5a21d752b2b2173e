// Calls that two releases of TVM read differently. Expected values are worked by hand from each release's source.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { load, loadFile } from "relayscope";
import { fails, jsonOf } from "./support/command.mjs";
import { scratchFile } from "./support/files.mjs";
import { assertRefused, moduleOf, outputsOf, printed, tensor, withModel } from "./support/text.mjs";

const header = '#[version = "0.0.5"]';
const square = { a: tensor([1, 2, 2], [1, 2, 3, 4]) };
const [transposed, plain] = [
  [5, 11, 11, 25],
  [7, 10, 15, 22],
];
const product = "nn.batch_matmul(%a, %a)";
const channels = (...ones) => ({ x: tensor([1, 2, ...ones], [1, 10]), w: tensor([2, 2, ...ones], [1, 2, 3, 4]) });
const [inputsFirst, outputsFirst] = [
  [31, 42],
  [21, 43],
];
const row = { x: tensor([1, 1, 1, 2], [0, 3]) };

/** The inputs, the call, what its refusal names, and its result in some releases. */
const open = [
  [square, product, /through TVM 0\.7 it transposes.*from TVM 0\.8 it does not/, { 0.7: transposed, 0.8: plain }],
  [
    channels(1, 1),
    "nn.conv2d_transpose(%x, %w)",
    /0\.8 to 0\.11 .* OIHW.*0\.12 .* IOHW/,
    { 0.7: inputsFirst, "0.10": outputsFirst, "0.12.0": inputsFirst },
  ],
  [
    channels(1, 1),
    'nn.conv2d_transpose(%x, %w, kernel_layout="OIHW")',
    /0\.7 .* IOHW.*0\.8 .* OIHW/,
    { 0.7: inputsFirst, 0.8: outputsFirst },
  ],
  [
    { x: tensor([1, 1, 1, 2], [1, 10]), w: tensor([1, 1, 2, 2], [1, 2, 3, 4]) },
    'nn.conv2d_transpose(%x, %w, data_layout="NHWC", kernel_layout="HWOI")',
    /HWIO.*HWOI/,
    { 0.6: inputsFirst, 0.19: outputsFirst },
  ],
  [channels(1), 'nn.conv1d_transpose(%x, %w, kernel_layout="OIW")', /0\.11 .* IOW.*OIW/, { 0.9: inputsFirst }],
  [
    row,
    "image.resize(%x, size=[1, 4])",
    /align_corners.*half_pixel/,
    { 0.5: [0, 1.5, 3, 3], 0.6: [0, 1, 2, 3], 0.7: [0, 0.75, 2.25, 3] },
  ],
  [
    row,
    'image.resize(%x, size=[1, 5], method="nearest_neighbor")',
    /align_corners.*asymmetric/,
    { 0.6: [0, 0, 3, 3, 3], 0.7: [0, 0, 0, 3, 3] },
  ],
  [
    { x: tensor([1, 1, 1, 1, 4], [1, 2, 3, 4]) },
    'image.resize3d(%x, size=[1, 1, 2], method="nearest_neighbor")',
    /floors.*rounds/,
    { 0.7: [1, 3], 0.8: [2, 4] },
  ],
];

describe("is refused, runs as the option says, and then prints without doubt:", () => {
  for (const [inputs, call, message, results] of open) {
    test(call, async () => {
      const text = moduleOf("", inputs, call);
      await assertRefused(text, { code: "attribute", line: 3, message });
      await assertRefused(`Here it is:\n${text}`.replace(/^/gm, "> "), { line: 4, message });
      for (const [tvm, expected] of Object.entries(results)) {
        assert.deepEqual(await outputsOf(text, inputs, { tvm }), [expected], tvm);
        const again = await withModel(text, (model) => model.toText(), { tvm });
        for (const other of [undefined, "0.7", "0.10"])
          assert.deepEqual(await outputsOf(again, inputs, { tvm: other }), [expected], again);
      }
    });
  }
});

const table = (version) => `\n#[metadata]\n{"root":0,"nodes":[{"type_key":""}],"attrs":{"tvm_version":"${version}"}}`;
const wide = { ...channels(1, 1), v: tensor([2, 1, 1, 1], [1, 1]) };
const one = { a: tensor([1, 2, 1], [1, 2]), b: tensor([1, 1, 1], [3]) };

/** The inputs, the body, the result, and what follows the module. */
const settled = {
  "a matrix of one element": [one, "nn.batch_matmul(%a, %b)", [3, 6]],
  "a kernel of one channel": [{ ...row, w: tensor([1, 1, 1, 1], [2]) }, "nn.conv2d_transpose(%x, %w)", [0, 6]],
  "IOHW on NCHW": [channels(1, 1), 'nn.conv2d_transpose(%x, %w, kernel_layout="IOHW")', inputsFirst],
  "the default in one dimension": [channels(1), "nn.conv1d_transpose(%x, %w)", inputsFirst],
  "a resize to the same size": [row, "image.resize(%x, size=[1, 2])", [0, 3]],
  "nearest neighbours, doubled": [row, 'image.resize(%x, size=[1, 4], method="nearest_neighbor")', [0, 0, 3, 3]],
  "an old table": [square, product, transposed, table("0.7.0")],
  "a later table": [channels(1, 1), "nn.conv2d_transpose(%x, %w)", outputsFirst, table("0.10.dev0")],
  "a span": [square, `${product} /* span=from_string:3:1 */`, plain],
  "an importer's span": [channels(1, 1), "nn.conv2d_transpose(%x, %w) /* span=up:0:0 */", inputsFirst],
  "a later layer's shapes": [wide, "%0 = nn.conv2d_transpose(%x, %w);\nnn.conv2d_transpose(%0, %v)", [73]],
  "a later product's attribute": [
    square,
    `%0 = ${product};\n%1 = nn.batch_matmul(%0, %a, transpose_b=True);\n%0`,
    plain,
  ],
  "another resize's attribute": [
    row,
    "%0 = image.resize(%x, size=[1, 4]);\n%1 = image.resize(%0, size=[1, 2], align_corners=False);\n%0",
    [0, 1, 2, 3],
  ],
};

for (const [name, [inputs, body, expected, tail = ""]] of Object.entries(settled)) {
  test(`needs no option: ${name}`, async () => {
    assert.deepEqual(await outputsOf(moduleOf("", inputs, body) + tail, inputs), [expected]);
  });
}

test("signs that do not decide, or that contradict each other, are no answer", async () => {
  const message = /two readings/;
  await assertRefused(moduleOf(header, square, product), { message });
  await assertRefused(moduleOf(header, square, product) + table("0.8.dev0"), { message });
  await assertRefused(moduleOf("v0.0.4", square, `nn.batch_matmul(${product}, %a, transpose_b=True)`), { message });
  await assertRefused(moduleOf(header, channels(1, 1), "nn.conv2d_transpose(%x, %w) /* span=a:3:1 */"), { message });
});

test("the text overrules the option with a warning, but the header of 0.6 leaves room for 0.7", async () => {
  const old = moduleOf("v0.0.4", square, product);
  assert.deepEqual(await outputsOf(old, square, { tvm: "0.19" }), [transposed]);
  assert.match(await withModel(old, ({ warnings }) => warnings[0], { tvm: "0.19" }), /line 3: .*tvm is passed over/);
  const resize = moduleOf("v0.0.4", row, "image.resize(%x, size=[1, 4])");
  assert.deepEqual(await outputsOf(resize, row, { tvm: "0.7" }), [[0, 0.75, 2.25, 3]]);
});

test("open shapes leave it to the run", async () => {
  const a = tensor([1, 1, 2], [1, 2]);
  const given = (...shape) => ({ a, b: tensor([1, ...shape], [1, 2, 3, 4].slice(0, shape[0] * shape[1])) });
  for (const parameters of ["%a, %b", "%a: Tensor[(1, 1, 2), float32], %b: Tensor[(?, ?, ?), float32]"]) {
    const source = `def @main(${parameters}) {\nnn.batch_matmul(%a, %b)\n}`;
    for (const text of [source, await printed(source)]) {
      assert.deepEqual(await outputsOf(text, given(2, 1)), [[5]]);
      await assert.rejects(outputsOf(text, given(2, 2)), { code: "attribute", message: /two readings.*--tvm/ });
      await assert.rejects(outputsOf(text, given(1, 2)), { message: /only an older reading.*--tvm/ });
      assert.deepEqual(await outputsOf(text, given(2, 2), { tvm: "0.7" }), [[5, 11]]);
    }
    await withModel(source, async (model) => {
      await assert.rejects(model.pipeline().at(-1).model.run(given(2, 2)), { message: /two readings/ });
    });
  }
  const weights = "def @main(%x: Tensor[(1, 2, 1, 1), float32], %w) { nn.conv2d_transpose(%x, %w) }";
  await assert.rejects(outputsOf(weights, channels(1, 1)), { message: /two readings/ });
});

test("a call that is left open prints so, beside one that the text has settled", async () => {
  const text = `def @main(%x: Tensor[(1, 2, 1, 1), float32], %w: Tensor[(2, 2, 1, 1), float32], %v) {
    nn.conv2d_transpose(nn.conv2d_transpose(%x, %w, kernel_layout="OIHW") /* span=a:2:1 */, %v)
  }`;
  const again = await printed(text);
  assert.equal(await printed(again), again);
  const inputs = channels(1, 1);
  assert.deepEqual(await outputsOf(again, { ...inputs, v: wide.v }), [[21 + 43]]);
  await assert.rejects(outputsOf(again, { ...inputs, v: inputs.w }), { message: /two readings/ });
});

test("the option must name a release that had Relay", async () => {
  for (const tvm of [0.7, "7", "0.4", "0.20", "0.7x"])
    await assert.rejects(load("add(1, 2)", { tvm }), { code: "argument", message: /tvm/ });
});

test("loadFile and the command take the option", async (context) => {
  const path = scratchFile(context, "model.relay", moduleOf("", square, product));
  assert.equal((await loadFile(path, { tvm: "0.7" })).nodes[0].attributes.transpose_b, true);
  fails(["run", path, "--fill", "0"], /two readings.*--tvm/s);
  for (const command of [["run"], ["passes", "--check"], ["compare", path], ["link", "--reference", path]])
    jsonOf([command[0], path, ...command.slice(1), "--fill", "0", "--tvm", "0.7"]);
});
