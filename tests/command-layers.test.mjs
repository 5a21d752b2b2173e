// The command speaks of an ONNX model's own layers, and of Relay nodes only when it is asked to.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { init, readTensors, writeTensor, writeTensors } from "relayscope";
import { jsonOf, relayscope, succeeds } from "./support/command.mjs";
import { modelPath, scratchFile, scratchFolder } from "./support/files.mjs";
import { floats, valuesOf } from "./support/programs.mjs";
import { onnxNode as node, onnxModel } from "./support/protobuf.mjs";

await init({ threads: 1 });

const model = modelPath("conv-relu-pool.onnx");
const tensorNames = ["/0/Conv_output_0", "/1/Relu_output_0", "output"];
const saved = (path) => readTensors(readFileSync(path));

/** A folder with inputs that give each kind of finding, and a reference that differs from the Relu on. */
async function withFindings(context) {
  const cwd = scratchFolder(context);
  const image = (value) => writeTensor(floats([1, 3, 32, 32], new Array(3 * 32 * 32).fill(value)));
  writeFileSync(join(cwd, "nan.npy"), image(Number.NaN));
  writeFileSync(join(cwd, "huge.npy"), image(1e7));
  succeeds(["run", model, "--fill", "0", "--out", "right.npz"], { cwd });
  const tensors = await saved(join(cwd, "right.npz"));
  tensors["/1/Relu_output_0"].data[5] += 1;
  writeFileSync(join(cwd, "wrong.npz"), writeTensors(tensors, "npz"));
  return cwd;
}

// `show` without --layers, `slice` and `passes --diff` print Relay, which is what they are asked for.
const commands = [
  "run --fill 0 --check-finite --health",
  "run --input nan.npy --check-finite",
  "run --input huge.npy --health --opt-level 3",
  "run --fill 0 --profile",
  "run --fill 0 --profile --opt-level 3 --kernels loops",
  "run --fill 0 --keep /0/Conv --until /1/Relu",
  "run --set /1/Relu=right.npz",
  "run --fill 0 --keep nothing",
  "run --fill 0 --keep /1/Relu --until /0/Conv",
  "compare wrong.npz --fill 0",
  "compare wrong.npz --fill 0 --isolate",
  "compare --fill 0 --opt-level 3",
  "show --layers --opt-level 3",
  "passes --fill 0 --check --node /0/Conv --node /1/Relu",
  "lower",
  "lower --opt-level 3 --node /1/Relu",
  "slice --opt-level 3 --to /0/Conv",
  "link --fill 0 --reference wrong.npz",
  "html --fill 0 --select /0/Conv --out page.html",
];
const withoutJson = [
  "source",
  "source --language python",
  "reproduce --input nan.npy",
  "reproduce --fill 0 --node /0/Conv --out cut",
];

test("no command shows a Relay node's number unless it is asked for Relay or for nodes", async (context) => {
  const cwd = await withFindings(context);
  for (const line of [...commands, ...commands.map((text) => `${text} --json`), ...withoutJson]) {
    const [command, ...args] = line.split(" ");
    const { status, stdout, stderr } = relayscope([command, model, ...args], { cwd });
    const isRefused = /--keep nothing|--keep \/1\/Relu|^slice/.test(line);
    assert.equal(status === 2, isRefused, `${line}\n${stderr}`);
    assert.doesNotMatch(stdout + stderr, /%\d|\b(call|fn)#\d/, `${line}\n${stdout}${stderr}`);
  }
});

test("--nodes shows the Relay nodes", async (context) => {
  const cwd = await withFindings(context);
  const lines = [
    "run --fill 0",
    "run --fill 0 --profile",
    "run --input huge.npy --health --keep output",
    "compare wrong.npz --fill 0",
    "show",
    "lower",
    "passes --node /0/Conv",
  ];
  for (const [command, ...args] of lines.map((line) => line.split(" "))) {
    assert.match(relayscope([command, model, ...args, "--nodes"], { cwd }).stdout, /%\d/, `${command} ${args}`);
  }
});

test("run has a row for each layer, with its operator and its output", () => {
  assert.match(
    succeeds(["run", model, "--fill", "0"]).stdout,
    /^name +operator .* output\n\/0\/Conv +Conv +float32\[1, 4, 32, 32\] .* \/0\/Conv_output_0\n\/1\/Relu +Relu /,
  );
  const [byLayer, byNode] = [[], ["--nodes"]].map((flag) => jsonOf(["run", model, "--fill", "0", ...flag]).nodes);
  assert.deepEqual(
    byLayer.map(({ tensor }) => tensor),
    tensorNames,
  );
  assert.deepEqual(
    byLayer.map(({ mean }) => mean),
    byNode.slice(1).map(({ mean }) => mean),
  );
});

test("run --out saves under the ONNX names, in a file that compare and --set take back", async (context) => {
  const cwd = scratchFolder(context);
  for (const file of ["all.npz", "all.safetensors", "all.params"]) {
    const { outputs } = jsonOf(["run", model, "--fill", "0", "--out", file], { cwd });
    assert.deepEqual(Object.keys(await saved(join(cwd, file))), tensorNames);
    succeeds(["compare", model, file, "--fill", "0"], { cwd });
    assert.deepEqual(jsonOf(["run", model, "--set", `/0/Conv=${file}`], { cwd }).outputs, outputs);
  }
  succeeds(["run", model, "--fill", "0", "--nodes", "--out", "nodes.npz"], { cwd });
  assert.deepEqual(Object.keys(await saved(join(cwd, "nodes.npz"))), ["%0", "%1", "%2", "output"]);
});

test("each of a layer's outputs is shown and saved, though a layer has another's tensor name", async (context) => {
  const nodes = [
    node("Split", ["x"], ["left", "right"], { name: "split", num_outputs: 2 }),
    node("Neg", ["right"], ["y"], { name: "left" }),
    node("Identity", ["y"], ["z"], { name: "copy" }),
  ];
  const path = scratchFile(context, "model.onnx", onnxModel({ inputs: { x: [2] }, nodes, outputs: ["z"] }));
  const input = scratchFile(context, "x.npy", writeTensor(floats([2], [3, 5])));
  const out = join(scratchFolder(context), "out.npz");
  const { stdout } = succeeds(["run", path, "--input", input, "--out", out]);
  assert.match(stdout, /\nsplit +Split .* left\nsplit +Split .* right\ny +Neg .*\ncopy +Identity .* z\n/);
  const values = Object.entries(await saved(out)).map(([name, tensor]) => [name, ...valuesOf(tensor)]);
  assert.deepEqual(values, [
    ["left", 3],
    ["right", 5],
    ["y", -5],
    ["z", -5],
  ]);
  const part = succeeds(["run", path, "--input", input, "--until", "split", "--out", out]);
  assert.match(part.stdout, /\nsplit +Split .* right\n\nleft = \[3\]\nright = \[5\]/);
  assert.deepEqual(Object.keys(await saved(out)), ["left", "right"]);
});
