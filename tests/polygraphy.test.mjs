// The JSON that Polygraphy saves. tests/fixtures/polygraphy/make.py says what the files hold.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import * as library from "relayscope";
import { dropPaths } from "./support/arrivals.mjs";
import { fails, relayscope, succeeds } from "./support/command.mjs";
import { root, scratchFile } from "./support/files.mjs";
import { pageTests } from "./support/page.mjs";
import { failure, valuesOf } from "./support/programs.mjs";
import { plainScene, sceneFile } from "./support/scenes.mjs";

const { identifyFile, readReference, readTensor, readTensors } = library;

const path = (name) => join(root, "tests/fixtures/polygraphy", name);
const bytes = (name) => readFileSync(path(name));
const json = (name) => JSON.parse(bytes(name));
const encoded = (value) => Buffer.from(JSON.stringify(value));
const summaryOf = ({ dtype, shape, data }) => [dtype, shape, Array.from(data, Number)];

const counted = [0, 1, 2, 3, 4, 5];
const bits = {
  bool: [0, 1, 1, 1, 1, 1],
  float16: [0, 0x3c00, 0x4000, 0x4200, 0x4400, 0x4500],
  bfloat16: [0, 0x3f80, 0x4000, 0x4040, 0x4080, 0x40a0],
};
const dtypes = "bool uint8 uint16 uint32 uint64 int8 int16 int32 int64 float16 float32 float64".split(" ");
function assertCounted(tensors, names) {
  for (const dtype of names) assert.deepEqual(summaryOf(tensors[dtype]), [dtype, [2, 3], bits[dtype] ?? counted]);
}

describe("Polygraphy's JSON", () => {
  it("holds NumPy's arrays of every dtype", async () => {
    const tensors = await readTensors(bytes("numpy.json"));
    assertCounted(tensors, dtypes);
    assert.deepEqual([valuesOf(tensors.fortran), tensors.words], [counted, undefined]);
  });

  it("holds PyTorch's tensors, and views of them", async () => {
    const tensors = await readTensors(bytes("torch.json"));
    assertCounted(tensors, [...dtypes, "bfloat16"]);
    assert.deepEqual(summaryOf(tensors.transposed), ["int32", [3, 2], [0, 3, 1, 4, 2, 5]]);
    assert.deepEqual(summaryOf(tensors.slice), ["float32", [1, 3], [290, 294, 298]]);
    assert.deepEqual([tensors.scalar, tensors.empty].map(summaryOf), [
      ["float32", [], [7]],
      ["float32", [0, 2], []],
    ]);
  });

  it("is read in its older encodings", async () => {
    const tensors = Object.values(await readTensors(bytes("old.json")));
    assert.deepEqual(tensors.map(summaryOf), Array(3).fill(["float32", [2, 3], [-1, 0, 1, 2, 3, 4]]));
  });

  it("may be one iteration, or one array", async () => {
    const [feed] = json("inputs.json");
    const { x } = await readTensors(bytes("inputs.json"));
    assert.deepEqual(await readTensors(encoded(feed)), { x });
    assert.deepEqual(await readTensor(encoded(feed.x)), x);
    assert.deepEqual(Object.keys(await readTensors(encoded(json("outputs.json").lst[0][1][0]))), ["h", "y"]);
  });

  it("is told by its start, though the first array is longer than that", async () => {
    const tensor = { dtype: "uint8", shape: [100_000], data: new Uint8Array(100_000).fill(7) };
    const array = Buffer.from(library.writeTensor(tensor)).toString("base64");
    const file = encoded([{ x: { array, polygraphy_class: "ndarray" } }]);
    assert.equal((await identifyFile(file.subarray(0, 65536), { size: file.length })).kind, "tensors");
    assert.deepEqual(await readTensors(file), { x: tensor });
  });

  it("says which runner and iteration were used", async () => {
    const warnings = [];
    await readTensors(bytes("outputs.json"), { onWarning: (warning) => warnings.push(warning) });
    assert.deepEqual(warnings, ["the first of its 2 iterations is used"]);
    const file = json("runners.json");
    for (const lst of [file.lst, file.lst.toReversed()]) {
      const { tensors, warnings } = await readReference({ "both.json": encoded({ ...file, lst }) });
      assert.deepEqual(warnings, ['both.json: of its 2 runners, "trt-runner-N0" is used']);
      assert.ok(Math.abs(tensors.y.data[0] - Math.sqrt(tensors.h.data[0]) - 1) < 1e-6);
    }
  });

  it("is refused if two runners of one kind differ", async () => {
    const file = json("runners.json");
    const [[, sound], faulty] = file.lst;
    const withOther = (iterations) => encoded({ ...file, lst: [faulty, ["trt-runner-N1", iterations]] });
    await assert.rejects(
      readTensors(withOther(sound)),
      failure("file", "trt-runner-N0", "trt-runner-N1", "save one alone"),
    );
    assert.deepEqual(Object.keys(await readTensors(withOther(faulty[1]))), ["h", "y"]);
  });

  it("is read beside other files, among which plain JSON is passed over", async () => {
    const files = { "in.json": bytes("inputs.json"), "out.json": bytes("outputs.json"), "shape.json": encoded([2, 3]) };
    const { tensors, ignored } = await readReference(files);
    assert.deepEqual([Object.keys(tensors), ignored], [["x", "h", "y"], ["shape.json"]]);
    const twice = readReference({ "0.json": bytes("outputs.json"), "1.json": bytes("outputs.json") });
    await assert.rejects(twice, failure("file", "give only one of them"));
  });

  it("names what is wrong with a damaged file", async () => {
    const text = String(bytes("outputs.json"));
    const damaged = [
      [text.slice(0, 900), "cut short"],
      [text.replace('"outputs":', '"outputs"'), "line 7"],
      [text.replace("k05VTVBZ", "k05V*VBZ"), 'the tensor "h"', "not base64"],
      [text.replace("LazyArray", "Unheard"), 'the tensor "h"', "Unheard"],
      [text.replace('"values"', '"value"'), 'lacks its "values"'],
      ['{"lst": [["a"]], "polygraphy_class": "RunResults"}', "runner 1"],
      ['{"lst": [["a", []]], "polygraphy_class": "RunResults"}', "no iteration"],
      ['{"lst": [], "polygraphy_class": "AccuracyResults"}', "not inputs or outputs"],
    ];
    for (const [file, ...words] of damaged)
      await assert.rejects(readTensors(Buffer.from(file)), failure("file", ...words));
  });

  it("goes into a link without its other iterations", async () => {
    const [model, inputs, outputs] = await Promise.all(
      ["model.onnx", "inputs.json", "outputs.json"].map((name) => sceneFile(name, bytes(name), { convert: true })),
    );
    const read = async (file) => file.bytes;
    const outcomeOf = async (scene) => {
      const run = await new library.SceneRunner(read).run(scene);
      return { run, comparison: await new library.SceneComparer(read).compare(scene, run) };
    };
    const scene = { ...plainScene(model, [inputs]), reference: { files: [outputs], rename: {} } };
    const used = await library.usedPart(scene, read, await outcomeOf(scene));
    assert.equal(used.leftOut.filter(({ what }) => what.startsWith("the other runs")).length, 2);
    const link = await library.encodeLink(await library.withSmallFiles(used.scene, read));
    const { comparison } = await outcomeOf(await library.decodeLink(link));
    assert.deepEqual([comparison.first, comparison.rows.length], [null, 2]);
  });
});

describe("the command", () => {
  const comparing = (outputs, inputs = path("inputs.json")) => [
    "compare",
    path("model.onnx"),
    outputs,
    "--input",
    inputs,
  ];

  it("compares the first iteration's outputs on its inputs", () => {
    const { stdout, stderr } = succeeds(comparing(path("outputs.json")));
    assert.match(stdout, /2 of 2 layers were compared/);
    assert.match(stderr, /inputs\.json: the first of its 2 iterations is used/);
    assert.match(stderr, /outputs\.json: the first of its 2 iterations is used/);
    succeeds(["compare", path("model.onnx"), path("outputs.json"), path("inputs.json")]);
    succeeds(["link", path("model.onnx"), "--reference", path("outputs.json"), "--reference", path("inputs.json")]);
  });

  it("finds TensorRT's fault in a file that has onnxruntime's results too", () => {
    const { status, stdout, stderr } = relayscope(comparing(path("runners.json")));
    assert.equal(status, 1);
    assert.match(stdout, /First difference at y \(Sqrt\)/);
    assert.match(stderr, /"trt-runner-N0" is used/);
  });

  it("names a file that is cut short", (context) => {
    const cut = scratchFile(context, "cut.json", bytes("inputs.json").subarray(0, 200));
    fails(comparing(path("outputs.json"), cut), /cut\.json: error: cannot read Polygraphy's JSON: it is cut short/);
  });
});

pageTests()("the inspector takes a model with Polygraphy's inputs and outputs", async (page) => {
  await dropPaths(page, ["model.onnx", "inputs.json", "runners.json"].map(path));
  const comparison = page.getByRole("region", { name: "Comparison" });
  await comparison.getByRole("status").filter({ hasText: "First difference at y" }).waitFor();
  await comparison.getByText('"trt-runner-N0" is used').waitFor();
});
