// Has ONNX's own checker judge what is written from the conformance cases, and runs a reproducer's script. Python's onnx
// and onnxruntime are installed into the build's cache.
// Usage: node tests/conformance/written-onnx.mjs FOLDER FILE..., where FOLDER holds check/ and each FILE has cases
import assert from "node:assert/strict";
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { choosePrecision, load, loadFile, onnxTestFiles } from "relayscope";
import { succeeds } from "../support/command.mjs";
import { cache } from "../support/download.mjs";
import { modelPath, root } from "../support/files.mjs";
import { patterned } from "../support/large-models.mjs";
import { outputOf, runProgram } from "../support/processes.mjs";

const PACKAGES = ["onnx==1.24.0", "onnxruntime==1.32.0"];

const [folder, ...files] = process.argv.slice(2);
const { loadOptionsOf, readCases, sourceOf } = await import(pathToFileURL(resolve(folder, "check/cases.mjs")));

const packages = join(cache, PACKAGES.join("-"));
if (!existsSync(packages)) {
  const draft = `${packages}.${process.pid}`;
  outputOf("python3", ["-m", "pip", "install", "-q", "--only-binary=:all:", "--target", draft, ...PACKAGES]);
  renameSync(draft, packages);
}
const python = (...args) => runProgram("python3", args, { env: { ...process.env, PYTHONPATH: packages } });

const scratch = mkdtempSync(join(tmpdir(), "relayscope-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));
const names = [];
const save = (route, bytes) => writeFileSync(join(scratch, `${names.length - 1}.${route}.onnx`), bytes);

let refused = 0;
function write(route, model) {
  try {
    save(route, model.toOnnx());
  } catch (error) {
    if (error.code !== "operator") throw new Error(`${names.at(-1)} (${route})`, { cause: error });
    refused++;
  }
}

for (const test of files.flatMap(readCases)) {
  const source = sourceOf(test);
  // The conformance runner judges whether a case should load.
  const whole = await load(source, loadOptionsOf(test)).catch(() => undefined);
  if (!whole || test.error) continue;
  names.push(test.name);
  const models = { whole };
  if (test.bytes !== undefined) {
    save("source", source);
    Object.assign(models, { cut: whole.withOutputs([]), text: await load(whole.toText(), { params: whole.params }) });
  }
  for (const [route, model] of Object.entries(models)) {
    write(route, model);
    model.dispose();
  }
}

for (const file of ["conv-bn-relu.onnx", "net.relay", "attention.relay"]) {
  const loaded = await loadFile(modelPath(file));
  const [{ name, shape }] = loaded.inputs;
  const input = {
    dtype: "float32",
    shape,
    data: patterned(
      shape.reduce((a, b) => a * b),
      1,
    ),
  };
  names.push(file);
  for (const to of ["float16", "bfloat16", "int8"]) {
    const study = await choosePrecision(loaded.fill(1, { except: name }), [{ [name]: input }], { to });
    for (const [route, keep] of Object.entries({ all: [], mixed: [study.report.layers[0].name] }))
      save(`${to}-${route}`, Buffer.concat([...study.files(keep, "m.onnx")["m.onnx"]]));
  }
}

writeFileSync(join(scratch, "names.txt"), names.join("\n"));
const checked = python(join(root, "tests/conformance/check_onnx.py"), scratch);
console.log(`${checked.stdout.trim()}; ${refused} were refused`);
assert.equal(checked.status, 0, checked.stderr);

const reproduce = (out, ...args) => {
  succeeds(["reproduce", ...args, "--format", "onnx", "--out", join(scratch, out)]);
  return join(scratch, out);
};
const conv = [modelPath("conv-relu-pool.onnx"), "--node", "/0/Conv", "--fill"];
const [sound, other] = [reproduce("sound", ...conv, "0"), reproduce("other", ...conv, "1")];
const expectScript = (place, status, pattern) => {
  const result = python(join(place, "reproduce.py"));
  assert.equal(result.status, status, result.stdout + result.stderr);
  assert.match(result.stdout, pattern);
};
expectScript(sound, 0, /ORT_DISABLE_ALL: '\/0\/Conv_output_0' is as expected/);
copyFileSync(join(other, "test_data_set_0/output_0.pb"), join(sound, "test_data_set_0/output_0.pb"));
expectScript(sound, 1, /ORT_ENABLE_ALL: '\/0\/Conv_output_0' differs by up to/);
expectScript(reproduce("nan", modelPath("nan-hunt.relay"), "--fill", "0"), 1, /has \d+ NaN/);

const relu = await load("def @main(%x: Tensor[(1), float32]) { nn.relu(%x) }");
const scalar = (value) => ({ dtype: "float32", shape: [1], data: Float32Array.of(value) });
const small = join(scratch, "small");
mkdirSync(join(small, "test_data_set_0"), { recursive: true });
for (const [difference, status, pattern] of [
  [undefined, 0, /is as expected/],
  [1e-5, 1, /where 5e-06 is allowed/],
]) {
  const written = onnxTestFiles(relu, { x: scalar(1) }, { expected: [scalar(1 + 1e-5)], difference });
  for (const [name, pieces] of Object.entries(written)) writeFileSync(join(small, name), Buffer.concat([...pieces]));
  expectScript(small, status, pattern);
}
console.log("The reproducer's script tells a difference and a NaN from agreement.");
