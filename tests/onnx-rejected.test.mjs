// Nodes that must give an error and no number, whether that can be told at load or only in the run.
// tests/onnx/rejected.py has their sources.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { load } from "relayscope";
import { decodeTensor } from "./support/recorded.mjs";

const cases = JSON.parse(readFileSync(new URL("fixtures/onnx/rejected.json", import.meta.url), "utf8"));

for (const { name, message, model, inputs } of cases) {
  test(name, async () => {
    const given = Object.fromEntries(Object.entries(inputs).map(([key, tensor]) => [key, decodeTensor(tensor)]));
    const run = async () => (await load(Buffer.from(model, "base64"))).run(given);
    await assert.rejects(run, (error) => {
      assert.equal(error.name, "RelayScopeError");
      assert.ok(error.message.includes(message), error.message);
      return true;
    });
  });
}
