// The decoder and filter that the command and the page share, against what Pillow reads.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { importBundled } from "./support/bundle.mjs";
import { readTensorFile, root } from "./support/files.mjs";

const { decodeImage, prepareImage } = await importBundled("common/pictures/decode.ts", "common/pictures/prepare.ts");
const kinds = await readTensorFile(join(root, "tests/fixtures/images/kinds.npz"));
const bytesOf = (name) => Buffer.from(kinds[name].data);

test("every kind of PNG and JPEG gives its pixels exactly, at its own depth", async () => {
  const names = Object.keys(kinds).filter((name) => !name.endsWith(".rgba"));
  assert.equal(names.length, 66);
  // What is wholly transparent has no colour.
  const visible = (data) => Array.from(data, (level, i) => (data[i | 3] === 0 ? 0 : level));
  for (const name of names) {
    const { width, height, data } = await decodeImage(bytesOf(name));
    const wanted = kinds[`${name}.rgba`];
    assert.deepEqual(
      [height, width, 4, data.BYTES_PER_ELEMENT],
      [...wanted.shape, wanted.data.BYTES_PER_ELEMENT],
      name,
    );
    assert.deepEqual(visible(data), visible(wanted.data), name);
  }
});

test("no pixel of a damaged image is made up", async () => {
  for (const name of ["colour-16-interlaced.png", "palette-2.png", "cmyk-progressive.jpg", "restarts.jpg"]) {
    const bytes = bytesOf(name);
    // A PNG's last 21 bytes may be only the ends of its stream and chunk, and the closing chunk.
    for (let length = 4; length < bytes.length - (name.endsWith("png") ? 21 : 0); length++)
      await assert.rejects(decodeImage(bytes.subarray(0, length)), /^Error: cannot read the (PNG|JPEG) image: \w/);
  }
  const jpeg = bytesOf("cmyk.jpg");
  await assert.rejects(decodeImage(Buffer.concat([jpeg.subarray(0, -60), jpeg.subarray(-2)])), /Corrupt JPEG data/);
  const png = bytesOf("grey-8.png");
  png[60] ^= 1;
  await assert.rejects(decodeImage(png), /CRC/i);
});

test("an image that is too large, or would lose bits, is refused from its header", async () => {
  const changed = (...header) => {
    const bytes = bytesOf("cmyk.jpg");
    bytes.set(header, bytes.indexOf(Buffer.of(0xff, 0xc0)) + 4);
    return bytes;
  };
  await assert.rejects(decodeImage(changed(12)), /12 bits a sample/);
  await assert.rejects(decodeImage(changed(8, 0xff, 0, 0xff, 0)), /65280 × 65280 is more than 134217728 pixels/);
});

/** One row of grey pixels, each a level and an alpha. */
const row = (Samples, ...pixels) => ({
  width: pixels.length,
  height: 1,
  data: Samples.from(pixels.flatMap(([level, alpha]) => [level, level, level, alpha])),
});
const levels = (picture, dtype, choices = {}, width = picture.width) =>
  Array.from(prepareImage(picture, { dtype, shape: [1, width] }, choices).tensor.data, Number);

test("16 bits reach the tensor, through resizing too", () => {
  const deep = (...greys) => row(Uint16Array, ...greys.map((level) => [level, 65535]));
  assert.deepEqual(
    levels(deep(1, 100, 65535), "float64"),
    [1, 100, 65535].map((level) => (level * 255) / 65535 / 255),
  );
  assert.deepEqual(levels(deep(1, 65535), "float32", { normalise: "0..65535" }), [1, 65535]);
  for (const dtype of ["uint16", "int32", "int64"]) assert.deepEqual(levels(deep(1, 40000), dtype), [1, 40000]);
  assert.deepEqual(levels(deep(10, 20), "uint16", { resize: "stretch" }, 1), [15]);
  assert.deepEqual(levels(deep(300, 65535), "uint8"), [1, 255]);
  assert.throws(() => levels(deep(1, 100), "uint8"), /reach only 100 of 65535/);
  assert.throws(() => levels(deep(40000), "int16"), /40000 does not fit in int16/);
});

test("ink on a transparent ground stays visible, dark or light", () => {
  const ink = (level) => row(Uint8Array, [level, 255], [level, 51], [level, 0]);
  assert.deepEqual(levels(ink(0), "uint8"), [0, 204, 255]);
  assert.deepEqual(levels(ink(255), "uint8"), [255, 51, 0]);
  assert.deepEqual(levels(ink(80), "uint8"), [80, 220, 255]);
  assert.deepEqual(levels(ink(90), "uint8"), [90, 18, 0]);
  assert.deepEqual(levels(ink(80), "uint8", { background: "black" }), [80, 16, 0]);
  const beside = (level) => row(Uint8Array, [0, 255], [0, 0], [level, 255], [level, 255], [level, 255]);
  assert.deepEqual(levels(beside(200), "uint8"), [0, 255, 200, 200, 200]);
  assert.deepEqual(levels(beside(255), "uint8"), [0, 128, 255, 255, 255]);
  const enclosed = row(Uint8Array, [0, 0], [200, 255], [0, 255], [200, 255]);
  assert.deepEqual(levels(enclosed, "uint8"), [0, 200, 0, 200]);
  assert.deepEqual(levels(row(Uint16Array, [5, 65535], [65535, 0]), "uint16"), [5, 65535]);
});
