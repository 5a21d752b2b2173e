// Checks compare() on the conformance cases: the four dumps, also after passes, no alarm between the fast and the reference kernels on any
// network, and seeded faults in the larger ones.
// Usage: node tests/conformance/compare.mjs FOLDER [FAULTS], where FOLDER holds corpus/ and check/
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { compare, load, loadFile, readReferencePath, readTensor } from "relayscope";
import { misjudged, withWrongAttribute, withWrongWeight } from "../support/faults.mjs";

const [folder, faults = 4] = process.argv.slice(2);
const at = (...parts) => resolve(folder, ...parts);
const { loadOptionsOf, readCases, sourceOf } = await import(pathToFileURL(at("check/cases.mjs")));
const { buildAll } = await import(pathToFileURL(at("check/tensors.mjs")));

const FIRST_KERNELS = {
  "dump-O0": undefined,
  "dump-O3": undefined,
  "dump-O0-faulty": ["%5"],
  "dump-O3-faulty": ["%5", "%6", "%7", "%8"],
};
const FAULTED = /^relay\/(resnet18|mobilenetv2|bert|unet|mobilenetv1-int8)$/;

async function checkDumps(passes) {
  const loaded = await loadFile(at("corpus/files/net.relay"), { params: at("corpus/files/net.params") });
  const model = passes.reduce((source, pass) => source.apply(pass), loaded);
  const trace = await model.run({ input: await readTensor(readFileSync(at("corpus/files/input.npy"))) });
  for (const [name, covers] of Object.entries(FIRST_KERNELS)) {
    const { first, rows, outputs, summary } = await compare(trace, await readReferencePath(at("corpus/files", name)));
    console.log(`${[name, ...passes].join(", ")}: ${summary}`);
    assert.equal(first, covers?.at(-1) ?? null);
    // The nodes that a pass makes have other names.
    const covered = rows.find((row) => !row.ok)?.covers;
    if (passes.includes("SimplifyInference")) assert.equal(covered?.[0], covers?.[0]);
    else assert.deepEqual(covered, covers);
    assert.equal(outputs.length, 1);
  }
}

async function checkNetwork(test) {
  const loaded = await load(sourceOf(test), loadOptionsOf(test));
  const given = buildAll(test.inputs);
  const [trace, reference] = await Promise.all(["fast", "reference"].map((kernels) => loaded.run(given, { kernels })));
  const { rows, nodes, summary } = await compare(trace, reference, { nodes: true });
  const use = Math.max(
    ...rows.map(
      ({ worst, atol, rtol }) => Math.abs(worst.ours - worst.theirs) / (atol + rtol * Math.abs(worst.ours)) || 0,
    ),
  );
  console.log(`${test.name}: ${summary} At most ${Math.ceil(100 * use)}% of the tolerance is used.`);
  assert.ok(rows.every(({ verdict }) => verdict === "same" || verdict === "rounding"));
  assert.equal(rows.length, nodes);
  const byLayer = await compare(trace, reference);
  assert.deepEqual([byLayer.first, byLayer.rows.length], [null, byLayer.layers ?? nodes]);
  reference.dispose();

  if (FAULTED.test(test.name)) {
    const isData = (name) => /input|mask/.test(name);
    const inputs = Object.fromEntries(Object.entries(given).filter(([name]) => isData(name)));
    const weights = Object.entries(given).filter(([name]) => !isData(name));
    const model = weights.length > 0 ? loaded.bind(Object.fromEntries(weights)) : loaded;
    for (let seed = 0; seed < faults; seed++) {
      const wrongAttribute = seed % 2 ? await withWrongAttribute(model, inputs, trace, seed) : undefined;
      const fault = wrongAttribute ?? (await withWrongWeight(model, inputs, trace, seed));
      assert.equal(await misjudged(trace, fault), undefined);
      console.log(`  found at ${fault.node}: ${fault.what.slice(0, 100)}`);
    }
    model.dispose();
  }
  trace.dispose();
  loaded.dispose();
}

for (const passes of [[], ["FuseOps"], ["SimplifyInference", "FoldConstant", "FuseOps"]]) await checkDumps(passes);
for (const test of readCases(at("corpus/models"))) await checkNetwork(test);
