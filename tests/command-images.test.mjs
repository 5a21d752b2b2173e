// `--input` with PNG and JPEG, against the levels that Pillow reads.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { decodeLink } from "relayscope";
import { importBundled } from "./support/bundle.mjs";
import { fails, succeeds } from "./support/command.mjs";
import { assertTensorClose, readTensorFile, root, scratchFile, scratchFolder } from "./support/files.mjs";
import { programText, typeText } from "./support/programs.mjs";

const imagePath = (name) => join(root, "tests/fixtures/images", name);
const expected = await readTensorFile(imagePath("expected.npz"));

const identity = (shape, dtype) => ({ input: programText({ x: typeText(shape, dtype) }, ["copy(%x)"]) });

/** The tensor that the image becomes for an input of this type. */
async function inputFor(context, image, shape, dtype, ...options) {
  const out = join(scratchFolder(context), "input.npz");
  succeeds(["run", "-", "--input", imagePath(image), ...options, "--out", out], identity(shape, dtype));
  return (await readTensorFile(out)).output;
}

function assertLevels(actual, wanted, label, tolerance) {
  assert.deepEqual(actual.shape, wanted.shape, label);
  const worst = Math.max(...wanted.data.map((level, i) => Math.abs(level - actual.data[i])));
  assert.ok(worst <= tolerance, `${label} is off by ${worst} levels`);
}

test("the usual kinds of PNG and JPEG are read upright", async (context) => {
  const files = Object.keys(expected).filter((name) => name.includes("."));
  assert.equal(files.length, 18);
  const parameters = Object.fromEntries(files.map((_, i) => [`x${i}`, typeText([10, 12, 3], "uint8")]));
  const input = programText(parameters, [`(${files.map((_, i) => `%x${i}`).join(", ")})`]);
  const out = join(scratchFolder(context), "inputs.npz");
  const given = files.flatMap((file, i) => ["--input", `x${i}=${imagePath(file)}`]);
  succeeds(["run", "-", ...given, "--out", out], { input });
  const saved = await readTensorFile(out);
  for (const [i, file] of files.entries()) assertLevels(saved[`output.${i}`], expected[file], file, 0);
});

test("resizing is Pillow's bilinear, which rounds once more", async (context) => {
  for (const name of ["crop", "imagenet", "stretch", "fit", "enlarge"]) {
    const options = name === "enlarge" ? [] : ["--resize", name];
    assertLevels(
      await inputFor(context, "wide.png", expected[name].shape, "uint8", ...options),
      expected[name],
      name,
      1,
    );
  }
});

test("the presets give torchvision's and Caffe's values, in the input's layout", async (context) => {
  const { data } = expected["colour.png"];
  const planar = (value) => ({
    dtype: "float32",
    shape: [1, 3, 10, 12],
    data: Array.from(data, (_, i) => value((channel) => data[3 * (i % 120) + channel], Math.floor(i / 120))),
  });
  const presets = [
    [[], (level, c) => level(c) / 255],
    [["--normalize", "-1..1"], (level, c) => level(c) / 127.5 - 1],
    [["--normalise", "imagenet"], (level, c) => (level(c) / 255 - [0.485, 0.456, 0.406][c]) / [0.229, 0.224, 0.225][c]],
    [["--normalise", "caffe"], (level, c) => level(2 - c) - [103.939, 116.779, 123.68][c]],
  ];
  for (const [options, value] of presets) {
    assertTensorClose(await inputFor(context, "colour.png", [1, 3, 10, 12], "float32", ...options), planar(value));
  }
});

test("the command has a name for each of the page's presets", async () => {
  const all = await importBundled("common/images.ts");
  assert.deepEqual(Object.values(all.normalisationNames), Object.keys(all.normalisations));
  assert.deepEqual(Object.values(all.resizingNames), Object.keys(all.resizings));
});

test("a link carries the prepared tensor, and the command says what it assumed", async () => {
  const { stdout, stderr } = succeeds(
    ["link", "-", "--input", imagePath("colour.png")],
    identity([10, 12, 3], "uint8"),
  );
  assert.deepEqual((await decodeLink(stdout)).inputs.x, expected["colour.png"]);
  assert.match(stderr, /colour\.png \(12 × 10\) became x, .* --resize crop --normalise 0\.\.255 --image-layout HWC/);
});

test("the note tells of 16 bits, and of the ground behind what is transparent", () => {
  const noteOn = (name) => succeeds(["run", "-", "--input", imagePath(name)], identity([10, 12], "uint16")).stderr;
  assert.match(noteOn("sixteen-bit.png"), /\(12 × 10, 16 bits\) .* --normalise 0\.\.65535 --image-layout HW$/m);
  assert.match(noteOn("alpha.png"), /--background black, which shows where it is transparent/);
});

test("an image that is damaged or does not suit is refused", (context) => {
  const refuses = (file, message, type = [[1, 3, 4, 4]], ...options) =>
    fails(["run", "-", "--input", file, ...options], message, identity(...type));
  const cut = (name) => scratchFile(context, name, readFileSync(imagePath(name)).subarray(0, -30));
  refuses(cut("colour.png"), /colour\.png: error: cannot read the PNG image/);
  refuses(cut("baseline.jpg"), /cannot read the JPEG image: it is cut short/);
  refuses(scratchFile(context, "a.jpg", "RIFF\0\0\0\0WEBPVP8 "), /WebP image: save it as PNG or JPEG/);
  refuses(scratchFile(context, "a.tif", "II*\0\b\0\0\0"), /TIFF image: save it as PNG or JPEG/);
  refuses(imagePath("grey.png"), /x is float32\[1, 5, 4, 4\], which cannot be a grey or colour image/, [[1, 5, 4, 4]]);
  refuses(imagePath("grey.png"), /fractions, which uint8 cannot hold/, [[4, 4], "uint8"], "--normalise", "0..1");
  fails(["run", "-", "--fill", "0", "--resize", "fit"], /--resize is for an image/, identity([4, 4]));
});
