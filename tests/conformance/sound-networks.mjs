// Compares each sound ONNX network of the conformance cases with onnxruntime-web, which must raise no alarm: once with
// every tensor made an output, and once with the outputs alone, which leaves onnxruntime free to fuse.
// Usage: node tests/conformance/sound-networks.mjs FOLDER [PATTERN] [--rows] [--write FOLDER]
// The first FOLDER holds corpus/ and check/. --write saves each model with its inputs and onnxruntime's tensors.
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { compare, load, writeTensors } from "relayscope";
import { printRows } from "../support/comparison-rows.mjs";
import { runInOnnxruntime } from "../support/onnxruntime.mjs";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { rows: { type: "boolean" }, write: { type: "string" } },
});
const [shared, pattern = ""] = positionals;
const { loadOptionsOf, readCases, sourceOf } = await import(pathToFileURL(resolve(shared, "check/cases.mjs")));
const { buildAll } = await import(pathToFileURL(resolve(shared, "check/tensors.mjs")));

const networks = ["models", "deployed"]
  .flatMap((folder) => readCases(resolve(shared, "corpus", folder)))
  .filter(({ name }) => name.startsWith("onnx/") && new RegExp(pattern).test(name));

function innerTensors(model) {
  const outputs = new Set(model.outputs.map(({ name }) => name));
  const names = model.layers.filter(({ parent }) => parent === null).flatMap((layer) => layer.outputs);
  return names.filter((name) => name !== "" && !outputs.has(name));
}

function save(network, files) {
  const folder = join(flags.write, basename(network.name));
  mkdirSync(folder, { recursive: true });
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(folder, name), bytes);
}

/** For each comparison, whether it was free of alarms. */
async function check(network) {
  const source = sourceOf(network);
  const { externalData } = loadOptionsOf(network);
  const inputs = buildAll(network.inputs);
  const model = await load(source, { externalData });
  if (flags.write) save(network, { "model.onnx": source, ...externalData, "inputs.npz": writeTensors(inputs, "npz") });
  const trace = await model.run(inputs);
  const passed = [];
  for (const [way, inner] of Object.entries({ tensors: innerTensors(model), outputs: [] })) {
    const [theirs] = await runInOnnxruntime(source, [inputs], { inner, externalData });
    if (flags.write) save(network, { [`${way}.npz`]: writeTensors(theirs, "npz") });
    const result = await compare(trace, theirs);
    const isQuiet = result.first === null && result.missingOutputs.length === 0;
    console.log(`${isQuiet ? "ok   " : "ALARM"} ${network.name}, ${way}: ${result.summary}`);
    if (flags.rows) printRows(result);
    passed.push(isQuiet);
  }
  return passed;
}

/** WebAssembly never gives memory back, so each network has a process of its own. */
async function checkApart(index) {
  const child = fork(fileURLToPath(import.meta.url), process.argv.slice(2));
  let passed = [false, false];
  child.once("message", (answer) => {
    passed = answer;
    child.disconnect();
  });
  child.send(index);
  await once(child, "exit");
  return passed;
}

if (process.send) {
  process.on("message", async (index) => process.send(await check(networks[index])));
} else {
  const passed = [];
  for (const index of networks.keys()) passed.push(...(await checkApart(index)));
  const alarms = passed.filter((isQuiet) => !isQuiet).length;
  console.log(`False alarms: ${alarms} in ${passed.length} comparisons of ${networks.length} networks.`);
  process.exitCode = alarms === 0 && passed.length > 0 ? 0 : 1;
}
