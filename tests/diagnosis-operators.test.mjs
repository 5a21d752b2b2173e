// The analyses on every recorded operator, with a NaN or an infinity planted in its inputs.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { load } from "relayscope";
import { assertMatches, decodeTensor } from "./support/recorded.mjs";

const folder = new URL("cases/", import.meta.url);

function elementOf(trace, { name, field, index }) {
  const { shape, data } = field === null ? trace.get(name) : trace.get(name)[field];
  return data[index.reduce((offset, place, axis) => offset * shape[axis] + place, 0)];
}

async function checkReproducer(model, inputs, recorded) {
  const trace = await model.run(inputs, { keep: [] });
  assert.ok(trace.profile().total.operations >= 0 && trace.health());
  const cut = trace.reproducer(model.nodes.length - 1);
  const { outputs } = await (await load(cut.text)).run(cut.inputs);
  for (const [i, expected] of recorded.outputs.entries()) {
    assertMatches(outputs[i], decodeTensor(expected), recorded, recorded.name);
  }
}

async function checkPlanted(model, inputs, name, value, label) {
  const data = inputs[name].data.with(inputs[name].data.length >> 1, value);
  const trace = await model.run({ ...inputs, [name]: { ...inputs[name], data } }).catch(() => undefined);
  if (!trace) return; // The operator refuses the value.
  const found = trace.explainNonFinite();
  assert.equal(trace.firstNonFinite(), name, label);
  if (Number.isNaN(value)) assert.equal(found.name, name, label);
  else if (found.name !== name && Number.isNaN(found.value)) assert.equal(found.origins[0]?.name, name, label);
  const element = elementOf(trace, found);
  if (typeof element === "number" && !Number.isInteger(element)) assert.equal(element, found.value, label);
}

for (const file of readdirSync(folder).filter((name) => name.endsWith(".jsonl"))) {
  test(file, async () => {
    for (const line of readFileSync(new URL(file, folder), "utf8").split("\n").filter(Boolean)) {
      const recorded = JSON.parse(line);
      if (recorded.error) continue;
      const model = await load(recorded.text);
      const inputs = Object.fromEntries(Object.entries(recorded.inputs).map(([key, one]) => [key, decodeTensor(one)]));
      await checkReproducer(model, inputs, recorded);
      const name = Object.keys(inputs).find((key) => inputs[key].dtype === "float32" && inputs[key].data.length > 0);
      if (!name || (await model.run(inputs)).firstNonFinite() !== null) continue;
      for (const value of [Number.NaN, Infinity]) await checkPlanted(model, inputs, name, value, recorded.name);
    }
  });
}
