// Tries the planted faults of tests/compare-planted.test.mjs on more seeds, and counts the right answers.
// Usage: node tests/conformance/planted-faults.mjs [PATTERN] [--seeds N] [--isolate] [--rows] [--write FOLDER]
// PATTERN selects cases by name, as in "^7-" or "qdq-scale". --write saves the files of each.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { writeTensors } from "relayscope";
import { printRows } from "../support/comparison-rows.mjs";
import { casesOf, judge, WAYS } from "../support/planted/trials.mjs";

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    seeds: { type: "string", default: "120" },
    isolate: { type: "boolean", default: false },
    rows: { type: "boolean" },
    write: { type: "string" },
  },
});

function save({ name, ours, theirs }) {
  const folder = join(flags.write, name);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "ours.onnx"), ours.bytes);
  writeFileSync(join(folder, "theirs.onnx"), theirs.bytes);
  writeFileSync(join(folder, "inputs.npz"), writeTensors(ours.inputs, "npz"));
  writeFileSync(join(folder, "theirs.npz"), writeTensors(theirs.tensors, "npz"));
}

const answers = [];
for (let seed = 0; seed < Number(flags.seeds); seed++) {
  for await (const trial of casesOf(seed, new RegExp(positionals[0] ?? ""))) {
    const { result, mistake } = await judge(trial, { isolate: flags.isolate }).catch((error) => ({ mistake: error }));
    answers.push({ kind: trial.kind, way: trial.way, isRight: !mistake });
    if (mistake || flags.rows) console.log(`${trial.name}: ${mistake ?? "right"}\n  ${trial.what}`);
    if (flags.rows && result) {
      console.log(`  ${result.summary}`);
      printRows(result);
    }
    if (flags.write) save(trial);
  }
}

function rate(isCounted) {
  const counted = answers.filter(isCounted);
  return `${counted.filter(({ isRight }) => isRight).length} of ${counted.length}`;
}

for (const kind of new Set(answers.map((answer) => answer.kind))) {
  const by = (way) => `${rate((answer) => answer.kind === kind && answer.way === way)} by ${way}`;
  console.log(`${kind.padEnd(10)} ${WAYS.map(by).join(", ")}`);
}
console.log(`Faults traced to their layer: ${rate(({ kind, way }) => kind !== "sound" && way !== "outputs")}.`);
console.log(`Faults seen in the outputs alone: ${rate(({ kind, way }) => kind !== "sound" && way === "outputs")}.`);
console.log(`Sound cases without an alarm: ${rate(({ kind }) => kind === "sound")}.`);
process.exitCode = answers.length > 0 && answers.every(({ isRight }) => isRight) ? 0 : 1;
