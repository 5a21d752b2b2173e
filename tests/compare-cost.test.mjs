// However deep a model is, and whatever its trace stores, a comparison computes each node only a few times.
import assert from "node:assert/strict";
import { test } from "node:test";
import { compare, memoryUsage, readDump, writeTensors } from "relayscope";
import { program } from "./support/programs.mjs";

const BLOCKS = 60;
const MB = 2 ** 20;

/** Each block has 12 nodes, and a skip connection around them all. `start` lets a second model differ in form. */
async function residualStack(start = "%x") {
  const lines = [`%0 = abs(${start})`];
  const add = (call) => `%${lines.push(`%${lines.length} = ${call}`) - 1}`;
  let stream = "%0";
  for (let block = 0; block < BLOCKS; block++) {
    let branch = add(`sin(${stream})`);
    for (let layer = 0; layer < 5; layer++) branch = add(`cos(${add(`nn.dense(${branch}, %w)`)})`);
    stream = add(`add(${branch}, ${stream})`);
  }
  return (await program({ x: [2, 8], w: [8, 8] }, [...lines, `negative(${stream})`])).fill(1, { except: ["x"] });
}

const recomputed = ({ owned }) => (owned ? owned.engine.take(owned.handle.recomputed()) : 0);
const model = await residualStack();
const whole = await model.run({}, { fill: 2 });
const fileOf = (isSaved) => whole.toRecord(model.nodes.filter(isSaved).map(({ name }) => name));

/** As TVM's debug executor would save it, with a kernel for each node. */
function dump() {
  const tensors = { ...whole.toRecord(["x", "w"]), ...fileOf(() => true) };
  const kernelOf = (name) => {
    const node = model.nodes.find((other) => other.name === name);
    return node ? `fused_${node.op.replace(".", "_")}_${name.replace("%", "")}` : name;
  };
  const nodes = [
    ...["x", "w"].map((name) => ({ name, op: "param", inputs: [] })),
    ...model.nodes.map(({ name, inputs }) => ({
      name: kernelOf(name),
      op: kernelOf(name),
      inputs: inputs.map(kernelOf),
    })),
  ];
  const values = Object.values(tensors);
  const attrs = {
    shape: ["list_shape", values.map(({ shape }) => shape)],
    dltype: ["list_str", values.map(({ dtype }) => dtype)],
  };
  const keyed = values.map((tensor, index) => [`${nodes[index].name}____topo-index:${index}____output-num:0`, tensor]);
  return readDump({
    "_tvmdbg_graph_dump.json": new TextEncoder().encode(
      JSON.stringify({ nodes, attrs, heads: [[nodes.length - 1, 0]] }),
    ),
    "output_tensors.params": writeTensors(Object.fromEntries(keyed), "params"),
  });
}

const OTHER_SIDES = {
  "a trace": (options) => model.run({}, options),
  "a file of every tensor": () => fileOf(() => true),
  "a file of every tenth tensor": () => fileOf((_, index) => index % 10 === 9),
  "a file that lacks the residual stream": () => fileOf(({ op }) => op === "cos"),
  "a dump": dump,
  "a second model": async (options) => (await residualStack("copy(%x)")).run({}, options),
};

for (const [form, ours, memory] of [
  ["stores what it likes", model, undefined],
  ["stores a few checkpoints", model, 256],
  ["stores nothing", model, 0],
  ["is fused", model.apply("FuseOps"), undefined],
]) {
  for (const [side, make] of Object.entries(OTHER_SIDES)) {
    test(`isolate, on a trace that ${form}, against ${side}`, async () => {
      const options = { fill: 2, memory };
      const [trace, other] = [await ours.run({}, options), await make(options)];
      const { rows } = await compare(trace, other, { isolate: true });
      assert.ok(rows.length >= BLOCKS);
      assert.ok(rows.every(({ verdict, own }) => verdict === "same" && own.maxAbs === 0));
      // One pass reads the rows and one isolates them. Matching by structure takes a pass of its own.
      const matching = ["a dump", "a second model"].includes(side) ? 1 : 0;
      const passesOf = (run) => recomputed(run) / (model.nodes.length + 1);
      assert.ok(passesOf(trace) <= 2 + matching, `ours was computed ${passesOf(trace)} times`);
      assert.ok(passesOf(other) <= 1 + matching, `theirs was computed ${passesOf(other)} times`);
    });
  }
}

test("a comparison holds the live tensors and not the depth, and frees them", async () => {
  const lines = Array.from({ length: 200 }, (_, index) => `%${index + 1} = add(%${index}, %${Math.max(index - 9, 0)})`);
  const deep = await program({ x: [512, 512] }, ["%0 = abs(%x)", ...lines, "abs(%200)"]);
  const run = () => deep.run({}, { fill: 1, memory: 0 });
  const [ours, theirs] = [await run(), await run()];
  const { used } = memoryUsage();
  assert.equal((await compare(ours, theirs, { isolate: true })).first, null);
  assert.ok(memoryUsage().heap < 200 * MB, `600 MB of tensors took ${memoryUsage().heap / MB} MB`);
  assert.ok(memoryUsage().used - used < MB);
});
