// Replays the programs in tests/cases/passes/: each pass must give the program that TVM gave, and keep the values.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { load } from "relayscope";
import { assertMatches, decodeTensor } from "./support/recorded.mjs";

const folder = new URL("cases/passes/", import.meta.url);

function assertSame(actual, expected, label) {
  const [found, wanted] = [[actual].flat(Infinity), [expected].flat(Infinity)];
  assert.equal(found.length, wanted.length, label);
  for (const [index, tensor] of wanted.entries()) {
    assertMatches(found[index], tensor, { tolerance: tensor.dtype === "float16" ? 1e-2 : 1e-4, slack: 0 }, label);
  }
}

/** The results are the same, and so is every tensor that still answers to a line's name. */
async function assertKeepsValues(before, after, inputs) {
  const given = Object.fromEntries(Object.entries(inputs).map(([name, tensor]) => [name, decodeTensor(tensor)]));
  const old = await before.run(given, { fill: 1 });
  // A generated value depends on the input's role, which a pass may change.
  for (const name of old.generated) given[name] = old.get(name);
  const now = await after.run(given, { fill: 1 });
  assertSame(now.outputs, old.outputs, "the results");
  const inMain = (trace, name) => trace.names.includes(name) && trace.history(name).length === 1;
  for (const { name, aliases, dtype } of after.nodes) {
    for (const alias of dtype ? [name, ...aliases] : []) {
      if (inMain(old, alias) && inMain(now, name)) assertSame(now.get(alias), old.get(alias), alias);
    }
  }
  for (const trace of [old, now]) trace.dispose();
}

for (const file of readdirSync(folder).filter((name) => name.endsWith(".jsonl"))) {
  describe(file, () => {
    for (const line of readFileSync(new URL(file, folder), "utf8").split("\n").filter(Boolean)) {
      const recorded = JSON.parse(line);
      test(recorded.name, async () => {
        const [before, expected] = await Promise.all([load(recorded.text), load(recorded.after)]);
        const after = before.apply(recorded.pass, recorded.options);
        assert.ok(after.equals(expected), `gave\n${after.toText()}\nand not\n${expected.toText()}`);
        if (recorded.inputs) await assertKeepsValues(before, after, recorded.inputs);
        for (const model of [before, expected, after]) model.dispose();
      });
    }
  });
}
