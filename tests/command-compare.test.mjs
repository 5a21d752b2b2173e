// `relayscope compare`, against TVM's tensors with a fault put in by hand.
import assert from "node:assert/strict";
import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  decodeLink,
  decodePage,
  init,
  loadFile,
  SceneComparer,
  SceneRunner,
  writeTensor,
  writeTensors,
} from "relayscope";
import { fails, jsonOf, net, relayscope, succeeds } from "./support/command.mjs";
import { expectedTensors, modelPath, readTensorFile, root, scratchFile, scratchFolder } from "./support/files.mjs";

await init();
const tvm = await expectedTensors("net-tensors");
const boundNet = net.slice(0, 3);
const nudged = (tensor, index, by) => ({ ...tensor, data: tensor.data.with(index, tensor.data[index] + by) });
const faulty = writeTensors({ ...tvm, "%5": nudged(tvm["%5"], 17, 0.5) }, "npz");

/** The exit status, and the last line. */
function verdict(args, options) {
  const { status, stdout, stderr } = relayscope(["compare", ...args], options);
  assert.notEqual(status, 2, stderr);
  return [status, stdout.trimEnd().split("\n").at(-1)];
}

function assertVerdict(args, status, sentence, options) {
  const found = verdict(args, options);
  assert.match(found[1], sentence);
  assert.equal(found[0], status);
}

test("TVM's tensors agree, and a changed one is named, with the element", (context) => {
  const sound = join(root, "tests/fixtures/examples/net-tensors.npz");
  assertVerdict([...net, sound], 0, /No difference.*; \d+ of 14 nodes were compared\.$/);
  const { status, stdout } = relayscope(["compare", ...net, scratchFile(context, "faulty.npz", faulty)]);
  assert.equal(status, 1);
  assert.match(stdout, /^%5 +nn\.conv2d +differs +0\.5 /m);
  assert.match(stdout, /^%5\[0, 0, 1, 1\] is /m);
  assert.match(stdout, /First difference at %5 \(nn\.conv2d\): 1 of 2048 .* of 14 nodes were compared\.\n$/);
});

test("the reference may be standard input, and a tolerance can be given", () => {
  const { status, stdout } = relayscope(["compare", ...net, "-", "--json"], { input: faulty });
  assert.deepEqual([status, JSON.parse(stdout).first], [1, "%5"]);
  const { stdout: quiet } = relayscope(["compare", ...net, "-", "--atol", "0.6", "--quiet"], { input: faulty });
  assert.match(quiet, /^[^\n]*No difference[^\n]*\n$/);
});

test("a folder of .npy and channels-last .bin files is read, with a mapping", (context) => {
  const folder = scratchFolder(context);
  const { data } = tvm["%4"];
  writeFileSync(
    join(folder, "first.bin"),
    data.map((_, i) => data[(i % 8) * 256 + Math.floor(i / 8)]),
  );
  writeFileSync(join(folder, "second.npy"), writeTensor(tvm["%12"]));
  const mapping = scratchFile(context, "mapping.json", '\ufeff{ "first": "%4" }\r\n');
  const args = [...net, folder, "--mapping", mapping, "--rename", "second=%12"];
  assertVerdict([...args, "--layout", "nhwc"], 0, /; 2 of 14 nodes/);
  assertVerdict([...args, "--layout", "NCHW"], 1, /First difference at %4/);
});

test("a dump's faulty kernel is found, here and by the reader of a link", async (context) => {
  const fixture = (name) => join(root, "tests/fixtures/dumps", name);
  const dump = scratchFolder(context);
  copyFileSync(fixture("branches-O3.json"), join(dump, "_tvmdbg_graph_dump.json"));
  copyFileSync(fixture("branches-O3-right.params"), join(dump, "output_tensors.params"));
  writeFileSync(join(dump, "notes.txt"), "private");
  const model = [fixture("branches.relay"), "--params", fixture("branches.npz")];
  assertVerdict([...model, dump], 1, /First difference at %8 .*in a kernel that begins at /);

  const scene = await decodeLink(jsonOf(["link", ...model, "--reference", dump, "--rtol", "0.001"]).url);
  assert.deepEqual([scene.selection, scene.reference.rtol, scene.reference.files.length], ["%8", 0.001, 2]);
  assert.equal((await new SceneComparer().compare(scene, await new SceneRunner().run(scene))).first, "%8");
});

test("an exported page carries a second model", async (context) => {
  const out = join(scratchFolder(context), "page.html");
  const changed = { input: readFileSync(net[0], "utf8").replace("nn.softmax(", "nn.log_softmax(") };
  const { stderr } = succeeds(["html", ...net, "--reference", "-", "--out", out], changed);
  assert.match(stderr, /First difference at output/m);
  assert.match((await decodePage(readFileSync(out, "utf8"))).reference.model, /log_softmax/);
});

test("a second model gets the same values, and --isolate tells the fault from what follows", async (context) => {
  const params = await readTensorFile(modelPath("net.params"));
  const changed = writeTensors({ ...params, "block/bias:0": nudged(params["block/bias:0"], 0, 1) }, "params");
  const args = [...net, net[0], "--other-params", scratchFile(context, "other.params", changed), "--isolate", "--json"];
  const { first, rows } = JSON.parse(relayscope(["compare", ...args]).stdout);
  assert.deepEqual([first, rows.find(({ name }) => name === "%7").verdict], ["%6", "inherited"]);

  const renamed = { input: readFileSync(net[0], "utf8").replaceAll("%input", "%image") };
  assertVerdict([...boundNet, "-", "--fill", "4"], 0, /No difference; /, renamed);
});

test("ONNX is compared by its names, on the reference's input, and with itself on other kernels", async (context) => {
  const onnx = modelPath("conv-relu-pool.onnx");
  const data = Float32Array.from({ length: 3 * 32 * 32 }, (_, i) => (i % 17) / 4 - 2);
  const saved = {
    input: { dtype: "float32", shape: [1, 3, 32, 32], data },
    ...(await expectedTensors("conv-relu-pool")),
  };
  assertVerdict([onnx, scratchFile(context, "saved.npz", writeTensors(saved, "npz"))], 0, /; 3 of 3 layers/);
  const { rows, generated } = jsonOf(["compare", onnx, "--fill", "0", "--kernels", "reference"]);
  assert.deepEqual([rows.map(({ op }) => op), generated], [["Conv", "Relu", "MaxPool"], ["input"]]);
  assert.equal(jsonOf(["compare", onnx, "--fill", "0", "--kernels", "reference", "--nodes"]).rows.length, 4);
});

test("what run saves of an ONNX model compares with it, as do the numbered tensors that it once saved", async (context) => {
  const onnx = modelPath("conv-relu-pool.onnx");
  const trace = await (await loadFile(onnx)).run({}, { fill: 0 });
  const numbered = writeTensors(trace.toRecord(["%0", "%1", "%2", "output"]), "npz");
  const [old, saved] = ["old.npz", "saved.npz"].map((name) => scratchFile(context, name, numbered));
  jsonOf(["run", onnx, "--fill", "0", "--out", saved]);
  for (const file of [old, saved]) {
    assertVerdict([onnx, file, "--fill", "0"], 0, /No difference; 3 of 3 layers/);
    assertVerdict([onnx, file, "--fill", "1"], 1, /First difference at \/0\/Conv \(Conv\): /);
  }
  assertVerdict([onnx, old, "--fill", "1", "--nodes"], 1, /First difference at %0 \(nn.conv2d\): .*4 of 4 nodes/);
});

test("what cannot be compared is an error, never a verdict", (context) => {
  const strangers = scratchFile(context, "other.npz", writeTensors({ stranger: tvm["%0"] }, "npz"));
  fails(["compare", ...net, strangers], /stranger/);
  fails(["compare", ...net], /REFERENCE is missing/);
  fails(["compare", ...net, "absent"], /cannot read absent/);
  fails(["compare", ...net, strangers, "--rtol", "1,5"], /--rtol takes a number/);
  fails(["compare", ...net, strangers, "--mapping", net[0]], /net\.relay is not JSON/);
  fails(["compare", "-", "-", "--fill", "0"], /only one file can come from standard input/, {
    input: readFileSync(net[0]),
  });
});
