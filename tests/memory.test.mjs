// The budget of a trace, and that nothing leaks.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { before, it } from "node:test";
import { init, load, loadFile, memoryUsage } from "relayscope";
import { modelPath } from "./support/files.mjs";
import { failure, program, typeText } from "./support/programs.mjs";

const MB = 2 ** 20;

before(() => init({ threads: 1 }));

/** `%k` is x + k + 1. The transposes keep the additions from fusing. */
function chain(side, additions) {
  const lines = Array.from({ length: additions }, (_, k) => `%${k} = add(transpose(${k ? `%${k - 1}` : "%x"}), 1f)`);
  return program({ x: [side, side] }, [...lines, `max(%${additions - 1})`]);
}

it("with nothing kept, memory follows the live tensors and not the depth", async () => {
  const model = await chain(1024, 100);
  const trace = await model.run({ x: new Float32Array(1024 * 1024) }, { keep: [] });
  assert.equal(trace.outputs[0].data[0], 100);
  assert.ok(memoryUsage().heap < 64 * MB, `400 MB of tensors took ${memoryUsage().heap / MB} MB`);
  trace.dispose();
  model.dispose();
});

it("nor does it follow the number of calls, or of references made", async () => {
  const type = typeText([1024, 1024]);
  const calls = Array.from({ length: 50 }, (_, k) => `%${k} = @f(${k ? `%${k - 1}` : "%x"});`);
  const model = await load(`def @f(%a: ${type}) { let %r = ref(add(%a, 1f)); ref_read(%r) }
    def @main(%x: ${type}) { ${calls.join("\n")} max(%49) }`);
  const trace = await model.run({ x: new Float32Array(1024 * 1024) }, { keep: [] });
  assert.equal(trace.outputs[0].data[0], 50);
  assert.ok(memoryUsage().heap < 64 * MB, `200 MB of tensors took ${memoryUsage().heap / MB} MB`);
  trace.dispose();
  model.dispose();
});

it("6 GB of tensors run under a budget of 512 MB, and any can be read", async () => {
  const model = await chain(2048, 384);
  const trace = await model.run({ x: new Float32Array(2048 * 2048) }, { memory: 512 * MB });
  for (const k of [383, 0, 200, 37]) {
    const { data } = trace.get(`%${k}`);
    assert.deepEqual([data[0], data.at(-1)], [k + 1, k + 1]);
  }
  assert.ok(memoryUsage().used < 600 * MB, `it holds ${memoryUsage().used / MB} MB`);
  assert.ok(memoryUsage().heap < 800 * MB, `it took ${memoryUsage().heap / MB} MB`);
  trace.dispose();
  model.dispose();
});

it("1,000 cycles of load, run and dispose leave nothing behind", async () => {
  const cycle = async () => {
    const model = await loadFile(modelPath("net.relay"), { params: modelPath("net.params") });
    const trace = await model.run({}, { fill: 1 });
    trace.get("%3");
    await assert.rejects(model.run({ input: [1] }));
    model.dispose();
    trace.dispose();
  };
  await cycle();
  const start = memoryUsage();
  for (let i = 0; i < 1000; i++) await cycle();
  const end = memoryUsage();
  assert.deepEqual([end.models, end.traces], [start.models, start.traces]);
  assert.ok(end.used - start.used < 4096, `it grew by ${end.used - start.used} bytes`);
});

it("10,000 runs over 200 input lengths do not pile up plans", async () => {
  const lines = ["nn.softmax(nn.relu(nn.dense(%x, %w, units=16)))"];
  const model = (await program({ x: ["?", 16], w: [16, 16] }, lines)).fill(1, { except: "x" });
  const sweep = async (lengths) => {
    for (let length = 1; length <= lengths; length++) (await model.run({ x: new Float32Array(16 * length) })).dispose();
    return memoryUsage().used;
  };
  const few = await sweep(20);
  for (let round = 0; round < 50; round++) await sweep(200);
  assert.ok(memoryUsage().used - few < 4096, `it grew by ${memoryUsage().used - few} bytes`);
});

it("references that form a cycle are freed with their trace", async () => {
  const model = await program({ x: [1000] }, [
    "let %r = ref(fn () { %x })",
    "let %u = ref_write(%r, fn () { let %again = ref_read(%r); %x })",
    "let %f = ref_read(%r)",
    "%f()",
  ]);
  const run = async () => (await model.run({}, { fill: 1 })).dispose();
  await run();
  const { used } = memoryUsage();
  for (let i = 0; i < 100; i++) await run();
  assert.ok(memoryUsage().used - used < 4096);
});

it("gives the same values at addresses above 2 GiB", async () => {
  const text = readFileSync(new URL("fixtures/networks/resnet18.relay", import.meta.url));
  const outputs = async () => {
    const model = await load(text);
    const trace = await model.run({}, { fill: 1, keep: [] });
    const found = trace.outputs;
    for (const owner of [model, trace]) owner.dispose();
    return found;
  };
  const expected = await outputs();
  // Blocks of 64 KB fill the gaps too.
  const copies = Array(64).fill('zeros(shape=[65536], dtype="uint8")');
  const ballast = await program({}, [`(${copies})`]);
  const owned = [ballast];
  while (memoryUsage().used < 2100 * MB) owned.push(await ballast.run({}, { keep: [] }));
  assert.deepEqual(await outputs(), expected);
  for (const owner of owned) owner.dispose();
});

it("a tensor beyond the limit is refused with its name and true shape", async () => {
  const refused = async (parameters, line, ...words) => {
    const model = await program(parameters, [line]);
    await assert.rejects(model.run({}, { fill: 1 }), failure("limit", ...words));
    model.dispose();
  };
  await refused({ x: [65537, 1], y: [65536] }, "abs(add(%x, %y))", "line 2", "add", "(65537, 65536)");
  await refused({ x: [65537, 1] }, "abs(nn.dense(%x, %x, units=None))", "line 2", "nn.dense", "65537, 65537)");
  await refused({ image: [65536, 65536] }, "abs(%image)", "image", "(65536, 65536)");
});

it("running out says what to do, and the library goes on", async () => {
  const model = await program({}, ['zeros(shape=[1500000000], dtype="uint8")']);
  const models = [model, model.bind({}), model.bind({})];
  const traces = [await models[0].run(), await models[1].run()];
  await assert.rejects(models[2].run(), failure("memory", "traces", "undisposed", "dispose()"));
  for (const owner of [...traces, ...models]) owner.dispose();
  const trace = await (await chain(2, 2)).run({ x: [1, 2, 3, 4] });
  assert.equal(trace.outputs[0].data[0], 6);
});
