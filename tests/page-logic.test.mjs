// The inspector's logic for inputs and scenes, without a browser.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { decodeHalf, loadFile } from "relayscope";
import { importBundled } from "./support/bundle.mjs";
import { modelPath } from "./support/files.mjs";

const page = await importBundled(
  "web/inputs/tensors.ts",
  "common/elements.ts",
  "common/images.ts",
  "web/logic/digits.ts",
  "web/logic/scenes.ts",
  "web/logic/file-cache.ts",
);

describe("typed numbers", () => {
  const parse = (text, dtype, shape) => [...page.parseTensor(text, dtype, shape).data];

  test("take any brackets, special values, and one number for all", () => {
    assert.deepEqual(parse("[[1.5f, -inf], [nan, 2e3]]", "float32", [2, 2]), [1.5, -Infinity, Number.NaN, 2000]);
    assert.deepEqual(parse("True", "bool", [3]), [1, 1, 1]);
    assert.deepEqual(parse("9007199254740993", "int64", []), [9007199254740993n]);
    assert.deepEqual(page.parseTensor("1 2 3 4 5 6", "int8", ["batch", 2]).shape, [3, 2]);
  });

  test("are never wrapped or cut to fit", () => {
    const misfits = [
      ["200", "int8"],
      ["-1", "uint64"],
      ["2", "bool"],
      ["70000", "float16"],
      ["1e39", "float32"],
      ["4294967296", "uint32"],
    ];
    for (const [text, dtype] of misfits) assert.throws(() => parse(text, dtype, []), /does not fit/);
    assert.throws(() => parse("1.5", "int32", []), /not a whole number/);
    assert.throws(() => parse("one", "float32", []), /not a number/);
    assert.throws(() => parse("", "float32", [2]), /takes 2 numbers/);
  });

  test("round to the nearest 16-bit float, a tie to even", () => {
    assert.deepEqual(parse("2049 2051 65519 inf 1e-8", "float16", [5]), [0x6800, 0x6802, 0x7bff, 0x7c00, 0]);
    for (const dtype of ["float16", "bfloat16"]) {
      const all = { dtype, shape: [65536], data: Uint16Array.from({ length: 65536 }, (_, bits) => bits) };
      const values = decodeHalf(all);
      const encoded = page.tensorOf(dtype, all.shape, (i) => values[i]);
      assert.ok(
        decodeHalf(encoded).every((value, i) => Object.is(value, values[i])),
        dtype,
      );
    }
  });
});

describe("images", () => {
  const rgba = [10, 20, 30, 255, 40, 50, 60, 255];
  const encode = (dtype, shape, layout, normalisation) => [
    ...page.imageTensor(rgba, { dtype, shape, layout, normalisation }).data,
  ];

  test("are laid out in planes or pixels, for each member of a batch", () => {
    assert.deepEqual(encode("uint8", [1, 3, 1, 2], "NCHW", "0 to 255"), [10, 40, 20, 50, 30, 60]);
    assert.deepEqual(encode("uint8", [1, 2, 3], "HWC", "0 to 255"), [10, 20, 30, 40, 50, 60]);
    assert.deepEqual(encode("int8", [2, 1, 2, 1], "NHWC", "-128 to 127"), [-110, -80, -110, -80]);
    const caffe = encode("float64", [1, 1, 2, 3], "NHWC", "Caffe: BGR less the mean");
    assert.deepEqual(caffe.slice(0, 3), [30 - 103.939, 20 - 116.779, 10 - 123.68]);
    assert.throws(() => encode("uint8", [1, 2], "HW", "0 to 1"), /fractions/);
  });

  test("find their layout and their place", () => {
    assert.deepEqual(page.layoutsFor([1, 224, 224, 3]), ["NHWC"]);
    assert.deepEqual(page.layoutsFor(["n", 3, "h", "w"]), ["NCHW", "NHWC"]);
    assert.deepEqual(page.layoutsFor([1, 8, 4, 4]), []);
    const place = (resizing) => page.placement({ width: 1024, height: 512 }, { width: 224, height: 224 }, resizing);
    assert.deepEqual(place("Crop as ImageNet (224 of 256)"), [-144, -16, 512, 256]);
    assert.deepEqual(place("Fit, with black bars"), [0, 56, 224, 112]);
    assert.deepEqual(place("Stretch"), [0, 0, 224, 224]);
  });
});

test("LeNet reads each sample digit, wherever on the pad and however large it is drawn", async () => {
  const model = await loadFile(modelPath("lenet.relay"), { params: modelPath("lenet.params") });
  for (const [digit, strokes] of page.sampleDigits.entries()) {
    const small = strokes.map((stroke) => stroke.map(([x, y]) => [60 + 0.4 * x, 0.4 * y]));
    for (const drawn of [strokes, small]) {
      const [{ data }] = (await model.run({ digit: page.digitTensor(drawn, [1, 1, 28, 28]) })).outputs;
      assert.equal(data.indexOf(Math.max(...data)), digit);
    }
  }
});

test("a new text keeps only the files and inputs that it still has parameters for", () => {
  const files = ["w.npz", "gone.npz", "new.npz"].map((name) => ({ name }));
  const scene = page.newScene({ files, inputs: { x: 1, y: 2 }, until: ["%1"], seed: 5 });
  const bindings = [
    { file: "w.npz", parameter: "conv/w:0" },
    { file: "gone.npz", parameter: "z" },
  ];
  const next = page.withNewText(scene, "fn (%x: float32, %conv/w:0: float32, %yy) { %x }", bindings);
  assert.deepEqual([next.files, next.inputs, next.until, next.seed], [[files[0], files[2]], { x: 1 }, [], 5]);
});

test("a file is taken only if it has the hash asked for", async () => {
  const cache = new page.FileCache("http://localhost/page/");
  const file = { name: "abc", size: 3, sha256: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad" };
  await assert.rejects(cache.provide(file, Buffer.from("abd")), /SHA-256 differs/);
  assert.equal(cache.get(file), undefined);
  await cache.provide(file, Buffer.from("abc"));
  assert.equal(await cache.get(file).text(), "abc");
  const urls = ["examples/a", "//example.com/a", "http://localhost:1/a", "data:,a"];
  assert.deepEqual(
    urls.map((url) => cache.isOwnOrigin(url)),
    [true, false, false, false],
  );
});
