// A scene's reference: what a link carries of it, and the comparison that its reader gets.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  decodeLink,
  decodePage,
  encodeLink,
  encodePage,
  filesByName,
  SceneComparer,
  SceneRunner,
  withSmallFiles,
} from "relayscope";
import { root } from "./support/files.mjs";
import { failure, floats, programText, valuesOf } from "./support/programs.mjs";

const blank = { files: [], rename: {}, inputs: {}, seed: 0, until: [], edits: [], view: {} };
const fixture = (name) => readFileSync(join(root, "tests/fixtures/links", name), "utf8");
const fileOf = (name, bytes) => ({
  name,
  size: bytes.length,
  sha256: createHash("sha256").update(bytes).digest("hex"),
  bytes,
});

const compared = async (scene) => new SceneComparer().compare(scene, await new SceneRunner().run(scene));

test("a link written by Python shows its disagreement, by its mapping, layout and tolerances", async () => {
  const scene = await decodeLink(fixture("version1-reference.txt"));
  const { files: _, ...options } = scene.reference;
  const rename = { pooled: "%0", doubled: "%1" };
  assert.deepEqual(options, { rename, layout: "NHWC", rtol: 0, atol: 0.75, steps: 2, isolate: false });
  const { first, rows, tensorsOf } = await compared(scene);
  assert.deepEqual([first, rows[1].maxAbs, rows[1].maxAbsAt], ["%1", 3, [0, 1, 0, 1]]);
  assert.deepEqual(valuesOf(tensorsOf(rows[1]).difference), [0, 0, 0, 0, 0, 3, 0, 0]);
  assert.equal((await compared({ ...scene, reference: { ...scene.reference, atol: undefined } })).first, "%0");
  assert.deepEqual(await decodeLink(await encodeLink(scene)), scene);
  assert.deepEqual(await decodePage(await encodePage(fixture("version1-page.html"), scene)), scene);
});

test("a link carries a whole reference or only its names", async () => {
  const sceneOf = (...sizes) => {
    const files = sizes.map((size, i) => fileOf(`${i}.bin`, new Uint8Array(size).fill(i)));
    return { ...blank, model: "", reference: { files, rename: {} } };
  };
  assert.deepEqual(filesByName(await withSmallFiles(sceneOf(200_000, 200_000))), []);
  assert.deepEqual(filesByName(await withSmallFiles(sceneOf(10, 500_000))), ["0.bin", "1.bin"]);
});

test("a reference that is ill-formed makes no link", async () => {
  for (const reference of [{ rtol: -1 }, { steps: 0.5 }, { isolate: "yes" }, { rename: { a: 1 } }]) {
    await assert.rejects(encodeLink({ model: "", reference }), failure("argument", Object.keys(reference)[0]));
  }
  await assert.rejects(compared({ ...blank, model: "def @main() { exp(1f) }" }), failure("argument", "no reference"));
});

test("a second model gets this run's inputs, even under another name", async () => {
  const text = (name, factor) => programText({ [name]: [2] }, [`%0 = abs(%${name})`, `multiply(%0, ${factor}f)`]);
  const reference = { model: text("data", 3), files: [], rename: {} };
  const scene = { ...blank, model: text("x", 2), inputs: { x: floats([2], [-1, 4]) }, reference };
  const { first, rows, tensorsOf, warnings } = await compared(await decodeLink(await encodeLink(scene)));
  assert.deepEqual([first, valuesOf(tensorsOf(rows.at(-1)).theirs)], ["output", [3, 12]]);
  assert.deepEqual(warnings, ["the second model's data takes the value of x"]);
});

test("a second model's data is never a weight, though the first model reads one before its data", async () => {
  const text = (name) =>
    programText({ [name]: [2], w: [2] }, ["%0 = negative(%w)", `%1 = abs(%${name})`, "add(%1, %0)"]);
  const inputs = { w: floats([2], [10, 20]), x: floats([2], [-1, 4]) };
  const reference = { model: text("data"), files: [], rename: {} };
  const { first, rows, tensorsOf } = await compared({ ...blank, model: text("x"), inputs, reference });
  assert.deepEqual([first, valuesOf(tensorsOf(rows.at(-1)).theirs)], [null, [-9, -16]]);
});

test("an empty reference is the model without its edits", async () => {
  const model = programText({ x: [2] }, ["%0 = abs(%x)", "%1 = negative(%0)", "exp(%1)"]);
  const scene = { ...blank, model, reference: { files: [], rename: {} } };
  assert.equal((await compared(scene)).first, null);
  assert.equal((await compared({ ...scene, edits: [{ kind: "zero", node: "%1", axis: 0, index: 1 }] })).first, "%1");
});
