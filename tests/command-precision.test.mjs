// `relayscope precision`, and the files that it takes as inputs.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { init, writeTensor, writeTensors } from "relayscope";
import { fails, jsonOf, succeeds } from "./support/command.mjs";
import { modelPath, root, scratchFolder } from "./support/files.mjs";
import { runInOnnxruntime } from "./support/onnxruntime.mjs";
import { noise, relativeError } from "./support/precision.mjs";
import { field, onnxModel, onnxNode } from "./support/protobuf.mjs";

await init();
const example = ["precision", modelPath("feed-forward.onnx"), "--inputs", modelPath("feed-forward-inputs.npy")];
const floats = (shape, ...values) => ({ dtype: "float32", shape, data: Float32Array.from(values) });
const npy = (...tensor) => writeTensor(floats(...tensor));

/** The arguments, and the folder, for a model that multiplies its inputs, with those files in `in/`. */
function setUp(context, inputs, files) {
  const cwd = scratchFolder(context);
  const names = Object.keys(inputs);
  const nodes = [onnxNode("Mul", [names[0], names.at(-1)], ["y"], { name: "product" })];
  writeFileSync(join(cwd, "m.onnx"), onnxModel({ nodes, inputs, outputs: ["y"] }));
  for (const [name, contents] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, "in", name)), { recursive: true });
    writeFileSync(join(cwd, "in", name), contents);
  }
  return [["precision", "m.onnx", "--to", "float16", "--inputs", "in"], { cwd }];
}

function seen(context, inputs, files) {
  const report = jsonOf(...setUp(context, inputs, files));
  return { ...report, found: [report.inputs, report.layers[0].min, report.layers[0].max] };
}

test("the report ends with the fix, and the written model has it", async (context) => {
  const out = join(scratchFolder(context), "mixed.onnx");
  const { stdout } = succeeds([...example, "--to", "float16", "--out", out]);
  assert.match(stdout, /^Mended\./m);
  assert.match(stdout, /\nnode_block_list=\["\/norm\/Pow", .*\]\n\nSaved .*mixed\.onnx\n$/);
  const inputs = [{ x: noise([4, 16], 0, 2) }];
  const [[expected], [written]] = await Promise.all(
    [example[1], out].map((path) => runInOnnxruntime(readFileSync(path), inputs)),
  );
  assert.ok(relativeError(written.logits, expected.logits) < 0.01);
});

test("a model outside the tolerance is reported with status 0, and not as mended", () => {
  const { stdout } = succeeds([...example, "--to", "bfloat16", "--tolerance", "1e-9"]);
  assert.match(stdout, /^Not mended/m);
  assert.doesNotMatch(stdout, /Mended|within the tolerance/);
});

test("JSON tells an infinite error from none", (context) => {
  const report = seen(context, { x: [1, 2] }, { "a.npy": npy([1, 2], 1, 300) });
  assert.deepEqual([report.before, report.after, report.keep], ["Infinity", 0, ["product"]]);
  assert.deepEqual([report.layers[0].name, report.layers[0].effect], ["product", "Infinity"]);
});

test("a stack is cut into the model's batches, in any of its forms", (context) => {
  const values = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10];
  const forms = {
    "a.npy": npy([5, 2], ...values),
    "b.npy": npy([5, 1, 2], ...values),
    "c.npz": writeTensors({ images: floats([5, 2], ...values), labels: floats([1], 0) }, "npz"),
    "d.csv": "1,2\n3,4\n5,6\n7,8\n9,10\n",
  };
  for (const [name, contents] of Object.entries(forms))
    assert.deepEqual(seen(context, { x: [1, 2] }, { [name]: contents }).found, [5, 1, 100], name);
  const pairs = seen(context, { x: [2, 2] }, { "a.npy": forms["a.npy"] });
  assert.deepEqual(pairs.found, [2, 1, 64]);
  assert.match(pairs.warnings.join(), /the last 1 do not fill a batch/);
});

test("a folder may have samples of different shapes, subfolders and stray files", (context) => {
  const report = seen(
    context,
    { x: [1, "length"] },
    {
      "a.npy": npy([1, 2], 2, 3),
      "more/b.npy": npy([1, 3], 4, 5, 300),
      ".DS_Store": "\0\0\0\x01Bud1",
      "labels.npy": npy([2], 1000, 0),
      "labels.txt": "1\n0\n",
      "notes.json": '{ "by": "me" }',
    },
  );
  assert.deepEqual(report.found, [2, 4, 90000]);
  assert.equal(report.outcomes.before.worst.input, join("in", "more", "b.npy"));
  assert.match(report.warnings.join(), /3 files .*labels\.npy.* left out/);
});

test("several inputs come from .npz files, from named files, or from ONNX's test data", (context) => {
  const inputs = { a: [1], b: [1] };
  const npz = (a, b) => writeTensors({ a: floats([a.length], ...a), b: floats([b.length], ...b) }, "npz");
  const pb = (value) => Buffer.concat([Buffer.from([8, 1, 16, 1]), field(9, Float32Array.of(value).buffer)]);
  const layouts = [
    { "0.npz": npz([2], [3]), "1.npz": npz([4], [5]) },
    { "all.npz": npz([2, 4], [3, 5]) },
    { "a.npy": npy([2], 2, 4), "b.npy": npy([2], 3, 5) },
    Object.fromEntries(
      [
        [2, 3, 99],
        [4, 5, 99],
      ].flatMap((values, set) =>
        ["input_0", "input_1", "output_0"].map((name, i) => [`test_data_set_${set}/${name}.pb`, pb(values[i])]),
      ),
    ),
  ];
  for (const files of layouts) assert.deepEqual(seen(context, inputs, files).found, [2, 6, 20]);
});

test("a large .npz file is read an input at a time, with the same result", (context) => {
  const [count, size] = [5, 2 ** 18];
  const a = { dtype: "float32", shape: [count, size], data: new Float32Array(count * size).fill(1) };
  a.data[count * size - 1] = 7;
  const files = { "all.npz": writeTensors({ labels: floats([1], 0), first: a, b: floats([1], 3) }, "npz") };
  const [args, options] = setUp(context, { a: [1, size], b: [1] }, files);
  const { inputs, layers, warnings } = jsonOf([...args, "--rename", "first=a"], options);
  assert.deepEqual([inputs, layers[0].min, layers[0].max], [count, 3, 21]);
  assert.match(warnings.join(), /left out: labels/);
});

test("images take the usual options", (context) => {
  const image = readFileSync(join(root, "docs/inspector.png"));
  const [args, options] = setUp(context, { x: [1, 3, 8, 8] }, { "a.png": image, "b.png": image });
  const { inputs, layers } = jsonOf([...args, "--normalise", "0..255"], options);
  assert.ok(inputs === 2 && layers[0].max > 100 && layers[0].max <= 255 ** 2);
});

test("a file that is no input is named, and nothing is written", (context) => {
  const good = npy([1, 2], 1, 2);
  const refuses = (files, message) => {
    const [args, options] = setUp(context, { x: [1, 2] }, files);
    fails([...args, "--out", "mixed.onnx"], message, options);
    assert.equal(existsSync(join(options.cwd, "mixed.onnx")), false);
  };
  refuses({ "a.npy": good, "b.npy": npy([1, 3], 1, 2, 3) }, /b\.npy: error: x is \(1, 2\), but this is \(1, 3\)/);
  refuses({ "a.npy": good, "b.npy": good.subarray(0, 40) }, /b\.npy: error: /);
  refuses({ "a.npy": npy([3, 2], 1, 2, 3, 4, 5, 6).subarray(0, -4) }, /a\.npy: error: /);
  refuses({ "a.txt": "hello", "b.md": "# b" }, /there are no inputs for this model in 2 files/);
});

test("wrong arguments are refused before the work", () => {
  fails(example, /--to or --other is missing/);
  fails([...example.slice(0, 2), "--to", "int8"], /--inputs is missing/);
  fails([...example, "--to", "int8", "--other", example[1]], /--to cannot go with --other/);
  fails([...example, "--to", "int8", "--out", example[1]], /it is also an input/);
  fails([...example, "--to", "int8", "--resize", "crop"], /--resize is for images/);
  fails([...example, "--to", "int8", "--keep", "/norm/Pw"], /\/norm\/Pw/);
});
