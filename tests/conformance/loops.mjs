// The conformance runner's route `loops` checks values, which the plain kernels would get right too. This runs the same
// cases, fused and not, and checks that every operator that has a lowering was evaluated as loops.
// Usage: node tests/conformance/loops.mjs FOLDER FILE..., where FOLDER holds check/ and each FILE has cases
import assert from "node:assert/strict";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { load } from "relayscope";
import { assertLoopsRan } from "../support/loops.mjs";

const [folder, ...files] = process.argv.slice(2);
const { loadOptionsOf, readCases, sourceOf } = await import(pathToFileURL(resolve(folder, "check/cases.mjs")));
const { buildAll } = await import(pathToFileURL(resolve(folder, "check/tensors.mjs")));

let calls = 0;
for (const test of files.flatMap(readCases)) {
  const loaded = await load(sourceOf(test), loadOptionsOf(test));
  const models = [loaded, loaded.apply("FuseOps")];
  for (const model of models) {
    const trace = await model.run(buildAll(test.inputs), { kernels: "loops", fill: test.fill });
    try {
      calls += assertLoopsRan(model, trace);
    } catch (error) {
      console.log(`FAIL ${test.name}: ${error.message}`);
      process.exitCode = 1;
    }
    trace.dispose();
  }
  for (const model of models) model.dispose();
}
assert.ok(calls > 0, "no call ran as loops");
console.log(`${calls} calls ran as loops`);
