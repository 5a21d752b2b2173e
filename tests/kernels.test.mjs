// The SIMD kernels of each build against the plain ones, which tests/operators.test.mjs checks against TVM.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { before, describe, it } from "node:test";
import { init, load } from "relayscope";
import { BUILDS, forPrograms } from "./support/kernel-properties.mjs";
import { floats, program } from "./support/programs.mjs";
import { randomNetwork, randomQuantizedLayer } from "./support/random-networks.mjs";
import { randomTangle } from "./support/random-tangles.mjs";
import { assertMatches } from "./support/recorded.mjs";

const CLOSE = { tolerance: 2e-4, slack: 0 };

function assertTracesMatch(fast, plain) {
  const expected = plain.toRecord();
  for (const [name, tensor] of Object.entries(fast.toRecord())) assertMatches(tensor, expected[name], CLOSE, name);
}

for (const build of BUILDS) {
  describe(`the ${build.simd} build on ${build.threads} thread(s)`, () => {
    before(async () => assert.deepEqual(await init(build), build));

    it("agrees with the plain kernels on every tensor of random networks", async () => {
      const kernels = new Set();
      await forPrograms(randomNetwork, async (run) => {
        const fast = await run();
        for (const { kernel } of fast.timings) kernels.add(kernel);
        assertTracesMatch(fast, await run({ kernels: "reference" }));
      });
      for (const kernel of ["gemm", "igemm", "gemm-winograd", "gemm-transposed", "maxpool", "softmax"])
        assert.ok(kernels.has(`xnnpack.${kernel}`), `no network used ${kernel}`);
      for (const kernel of ["avgpool", "dwconv"]) assert.ok(kernels.has(`simd.${kernel}`), kernel);
    });

    it("spreads a NaN to the same places", () =>
      forPrograms(randomNetwork, async (run, { between }, model) => {
        const name = `p${between(0, 1) * between(0, Object.keys(model.params).length)}`;
        const tensor = (await run()).get(name);
        if (tensor.dtype === "float32") tensor.data[between(0, tensor.data.length - 1)] = NaN;
        assertTracesMatch(await run({}, { [name]: tensor }), await run({ kernels: "reference" }, { [name]: tensor }));
      }));

    it("gives the same bits whatever is kept", () =>
      forPrograms(randomNetwork, async (run, { pick }) => {
        const all = await run();
        const keep = all.names.filter(() => pick(true, false, false));
        assert.deepEqual((await run({ keep })).toRecord(keep), all.toRecord(keep));
        assert.deepEqual((await run({ keep: [] })).outputs, all.outputs);
        assert.deepEqual((await run({ memory: pick(0, 20000) })).toRecord(keep), all.toRecord(keep));
      }));

    it("agrees with the plain kernels on views and shared operands, NaN and infinities too", () =>
      forPrograms(randomTangle, async (run, { pick, between }) => {
        assertTracesMatch(await run(), await run({ kernels: "reference" }));
        const name = pick("p0", "p1", "p2");
        const [tensor] = (await run({ until: name })).outputs;
        tensor.data[between(0, tensor.data.length - 1)] = pick(NaN, Infinity, -Infinity);
        assertTracesMatch(await run({}, { [name]: tensor }), await run({ kernels: "reference" }, { [name]: tensor }));
      }));

    it("gives the same values under set, reuse, until, keep and memory together", () =>
      forPrograms(randomTangle, async (run, { pick, between }) => {
        const line = () => `%${between(0, 9)}`;
        let reuse = await run({ keep: pick("all", []), memory: pick(0, 1e9) });
        for (let edit = 0; edit < 3; edit++) {
          const other = (await run({ fill: edit, until: "p0" })).outputs[0];
          const changes = { set: pick({}, { [line()]: other }), until: pick(undefined, line()) };
          const inputs = pick({}, { p0: other }, { p1: other });
          const plain = await run({ ...changes, kernels: "reference" }, inputs);
          const keep = pick("all", [], [pick(...plain.names)]);
          reuse = await run({ ...changes, keep, memory: pick(0, 2000, 1e9), reuse }, inputs);
          assertTracesMatch(reuse, plain);
        }
      }));

    it("gives exact integers in quantised layers", async () => {
      const kernels = new Set();
      await forPrograms(randomQuantizedLayer, async (run) => {
        const fast = await run();
        for (const { kernel } of fast.timings) kernels.add(kernel);
        assert.deepEqual(fast.toRecord(), (await run({ kernels: "reference" })).toRecord());
      });
      for (const kernel of ["int-gemm", "int-igemm", "int-dwconv", "requantize"])
        assert.ok(kernels.has(`simd.${kernel}`), kernel);
    });

    it("computes functions to within rounding over the whole range of floats", async () => {
      const sizes = Array.from({ length: 400 }, (_, i) => 2 ** (i / 16 - 17));
      const points = [0, Infinity, 88.7, 89, 103, 3e38, 1e-40, ...sizes].flatMap((size) => [size, -size]);
      const x = floats([points.length + 1], [...points, NaN]);
      const functions = {
        exp: Math.exp,
        tanh: Math.tanh,
        sigmoid: (v) => 1 / (1 + Math.exp(-v)),
        rsqrt: (v) => 1 / Math.sqrt(v),
      };
      for (const name of [...Object.keys(functions), "erf"]) {
        const model = await program({ x: x.shape }, [`${name}(%x)`]);
        const expected = functions[name]
          ? x.data.map(functions[name])
          : (await model.run({ x }, { kernels: "reference" })).outputs[0].data;
        (await model.run({ x })).outputs[0].data.forEach((value, i) => {
          const close = Math.abs(value - expected[i]) <= 1e-6 * Math.abs(expected[i]) + 2e-38;
          assert.ok(Object.is(value, expected[i]) || close, `${name}(${x.data[i]}) is ${value}, not ${expected[i]}`);
        });
      }
    });

    it("keeps tanh, erf and sigmoid within their ranges, and reaches the ends", async () => {
      const steps = Array.from({ length: 200000 }, (_, i) => 3 + i / 32768);
      const x = floats([2 * steps.length + 4], [...steps, ...steps.map((step) => -step), 0, 0, 200, -200]);
      for (const [name, least, middle] of [
        ["tanh", -1, 0],
        ["erf", -1, 0],
        ["sigmoid", 0, 0.5],
      ]) {
        const { data } = (await (await program({ x: x.shape }, [`${name}(%x)`])).run({ x })).outputs[0];
        const beyond = data.findIndex((value) => !(value >= least && value <= 1));
        assert.equal(beyond, -1, `${name}(${x.data[beyond]}) is ${data[beyond]}`);
        assert.deepEqual([...data.slice(-3)], [middle, 1, least]);
      }
    });

    for (const name of ["mobilenetv2", "resnet18", "bert"]) {
      it(`runs the convolutions and products of ${name} on SIMD kernels, finite and alive with generated weights`, async () => {
        const model = await load(readFileSync(new URL(`fixtures/networks/${name}.relay`, import.meta.url)));
        const trace = await model.run({}, { fill: 1, keep: [] });
        const kernels = new Map(trace.timings.map((timing) => [timing.name, timing.kernel]));
        const heavy = model.nodes.filter(({ op }) => /conv|dense|matmul|max_pool/.test(op));
        assert.ok(heavy.length > 20);
        for (const node of heavy)
          assert.match(kernels.get(node.name), /^(xnnpack|simd)\./, `${node.name} (${node.op})`);
        const { nans, infs, std } = trace.stats("output");
        assert.ok(nans + infs === 0 && std > 0.01 && std < 1000, `the deviation is ${std}`);
        trace.dispose();
        model.dispose();
      });
    }
  });
}
