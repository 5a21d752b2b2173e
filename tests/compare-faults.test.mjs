// One random fault at a time, which the comparison must find; and no fault, which it must not.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { compare, load } from "relayscope";
import { misjudged, withWrongAttribute, withWrongWeight } from "./support/faults.mjs";
import { modelPath, root } from "./support/files.mjs";
import { randomNetwork, randomQuantizedLayer } from "./support/random-networks.mjs";

const ROUNDS = Number(process.env.RELAYSCOPE_ROUNDS ?? 12);
const NETWORKS = [
  ...["net", "lenet", "mobilenet-head", "attention", "quantized"].map((name) => modelPath(`${name}.relay`)),
  join(root, "tests/fixtures/dumps/branches.relay"),
];

async function runFilled(source, seed) {
  const loaded = await load(source);
  const input = loaded.inputs[0].name;
  const model = loaded.fill(seed, { except: input });
  const trace = await model.run({}, { fill: seed });
  return { model, trace, inputs: { [input]: trace.get(input) } };
}

for (const path of NETWORKS) {
  test(`each seeded fault in ${path.split("/").at(-1)} is traced to its node`, async () => {
    const { model, trace, inputs } = await runFilled(readFileSync(path), 1);
    for (let seed = 0; seed < ROUNDS; seed++) {
      const wrongAttribute = seed % 2 ? await withWrongAttribute(model, inputs, trace, seed) : undefined;
      const fault = wrongAttribute ?? (await withWrongWeight(model, inputs, trace, seed));
      assert.equal(await misjudged(trace, fault), undefined);
    }
  });
}

test("the fast and the reference kernels raise no alarm on random networks", async () => {
  for (let seed = 0; seed < 5 * ROUNDS; seed++) {
    const text = seed % 4 ? randomNetwork(seed) : randomQuantizedLayer(seed);
    const { model, trace, inputs } = await runFilled(text, seed);
    const reference = await model.run(inputs, { kernels: "reference" });
    for (const isolate of [false, true]) {
      const { first, summary } = await compare(trace, reference, { isolate });
      assert.equal(first, null, `${summary}\n${text}`);
    }
    for (const owned of [model, trace, reference]) owned.dispose();
  }
});
