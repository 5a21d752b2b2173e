// A tensor has the same bits however it is obtained: stored by the run, computed again for a read, for a reproducer, or
// from a comparison's substitutes.
import assert from "node:assert/strict";
import { test } from "node:test";
import { compare } from "relayscope";
import { program } from "./support/programs.mjs";

const source = await program({ x: [1, 32, 6, 6], w: [32, 32, 3, 3], b: [32], v: [8, 1152] }, [
  "%0 = nn.conv2d(%x, %w, padding=[1, 1])",
  "%1 = nn.bias_add(%0, %b)",
  "%2 = tanh(%1)",
  "%3 = add(%2, %x)",
  "%4 = nn.batch_flatten(%3)",
  "%5 = nn.dense(%4, %v)",
  "nn.softmax(%5)",
]);
const names = source.nodes.map(({ name }) => name);

for (const [form, model] of [
  ["plain", source],
  ["fused", source.apply("FuseOps")],
]) {
  for (const kernels of ["fast", "reference", "loops"]) {
    test(`a ${form} program with the ${kernels} kernels`, async () => {
      const bound = model.fill(1, { except: ["x"] });
      const run = (options) => bound.run({}, { fill: 2, kernels, ...options });
      const stored = (await run({ keep: names })).toRecord(names);
      const [unstored, unkept] = [await run({ memory: 0 }), await run({ keep: [] })];
      for (const name of names.toReversed()) {
        assert.deepEqual(unstored.get(name), stored[name], name);
        assert.deepEqual(unkept.reproducer(name).result, stored[name], name);
      }
      const { rows } = await compare(unstored, stored, { isolate: true, rtol: 0, atol: 0 });
      assert.deepEqual(
        rows.map(({ verdict }) => verdict),
        names.map(() => "same"),
      );
    });
  }
}
