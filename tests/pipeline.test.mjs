// The pipeline of passes, and what its stages remember of the source.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import {
  decodeLink,
  ExprMutator,
  encodeLink,
  listPasses,
  load,
  loadFile,
  memoryUsage,
  relay,
  SceneRunner,
  sha256Of,
} from "relayscope";
import { modelPath } from "./support/files.mjs";
import { failure, program, valuesOf } from "./support/programs.mjs";

const passesOf = (stages) => stages.map(({ pass }) => pass);
const sample = () =>
  program(
    { x: [2], w: [2] },
    [
      "%0 = exp(%w)",
      "%1 = multiply(%0, 2f)",
      "%2 = add(%x, %1)",
      "%3 = add(%x, %1)",
      "%4 = multiply(%2, %3)",
      "%5 = nn.dropout(%4)",
      "%6 = %5.0",
      "%7 = sigmoid(%x)",
      "nn.softmax(%6)",
    ],
    { params: { w: [0, 0] } },
  );

// The order is that of GetPassPrefix in TVM 0.19, and the levels are those with which it registers the passes.
test("each level runs TVM's passes in TVM's order", async () => {
  const model = await sample();
  const at = (optLevel) => passesOf(model.pipeline({ optLevel })).join(" ");
  assert.equal(at(0), "source BindParams SimplifyInference SimplifyExpr FuseOps");
  assert.equal(at(1), "source BindParams RemoveUnusedFunctions SimplifyInference SimplifyExpr FuseOps");
  assert.equal(
    at(2),
    "source BindParams RemoveUnusedFunctions SimplifyInference FoldConstant FoldConstant SimplifyExpr FoldConstant FuseOps",
  );
  assert.equal(
    at(3),
    "source BindParams RemoveUnusedFunctions SimplifyInference EliminateCommonSubexpr FoldConstant " +
      "BackwardFoldScaleAxis ForwardFoldScaleAxis FoldConstant SimplifyExpr CanonicalizeOps FoldConstant FuseOps",
  );
});

test("stages say whether they changed anything, give the same result, and outlive each other", async () => {
  const model = await sample();
  const stages = model.pipeline();
  model.dispose();
  const changed = passesOf(stages.filter((stage) => stage.changed));
  assert.deepEqual(changed, ["BindParams", "SimplifyInference", "EliminateCommonSubexpr", "FoldConstant", "FuseOps"]);
  for (const stage of stages) {
    assert.deepEqual(valuesOf((await stage.model.run({ x: [1, -5] })).outputs[0]), [0.5, 0.5], stage.pass);
    stage.model.dispose();
  }
});

test("bound parameters become constants, but for those named as inputs", async () => {
  const model = (await sample()).fill(1);
  const [, all] = model.pipeline();
  assert.deepEqual([Object.keys(all.model.params), all.model.constants.length], [[], 2]);
  assert.match(all.model.warnings.at(-1), /generated values: x/);
  assert.deepEqual(Object.keys(model.pipeline({ inputs: "x" })[1].model.params), ["x"]);
});

test("a node is kept, rewritten, folded, fused or removed", async () => {
  const model = await sample();
  const stages = model.pipeline();
  const [simplified, fused] = [stages.at(-2).model, stages.at(-1).model];
  const fate = (name, later) => model.fateOf(name, later);
  assert.equal(fate("%2", simplified).message, "%2 is kept");
  assert.equal(fate("%3", simplified).message, "%3 is kept, as %2");
  assert.deepEqual(
    ["w", "%0", "%1"].map((name) => fate(name, simplified).kind),
    ["folded", "folded", "folded"],
  );
  assert.deepEqual([fate("%6", simplified).kind, fate("%6", simplified).holder], ["rewritten", "%4"]);
  assert.equal(fate("%7", model.apply("DeadCodeElimination")).kind, "removed");
  const [first, second] = [fate("%2", fused), fate("%4", fused)];
  assert.deepEqual([first.kind, first.kernels.length, first.kernels], ["fused", 1, second.kernels]);
  assert.notDeepEqual(fate("output", fused).kernels, first.kernels);
  assert.deepEqual(
    fused.sourcesOf("%2").map(({ name }) => name),
    ["%2", "%3"],
  );
  assert.throws(() => fate("%99", fused), failure("name", "%99"));
});

test("a name means the same value at every stage", async () => {
  const model = await loadFile(modelPath("net.relay"), { params: modelPath("net.params") });
  const source = await model.run({}, { fill: 1 });
  let compared = 0;
  for (const { pass, model: stage } of model.pipeline()) {
    const trace = await stage.run({ input: source.get("input") });
    for (const name of trace.names.filter((known) => source.names.includes(known))) {
      const [expected, actual] = [source, trace].map((run) => Object.values(run.toRecord(name)).flatMap(valuesOf));
      assert.ok(
        expected.every((value, i) => Math.abs(value - actual[i]) < 1e-4),
        `${name} after ${pass}`,
      );
      compared++;
    }
  }
  assert.ok(compared > 100);
});

test("passes can be left out, and one's own added", async () => {
  const model = await sample();
  function expose(stage) {
    return stage.withOutputs("%2");
  }
  const idle = { name: "Idle", run: (stage) => stage, after: "BindParams" };
  const stages = model.pipeline({ optLevel: 0, disable: "SimplifyExpr", passes: [expose, idle] });
  assert.deepEqual(passesOf(stages), ["source", "BindParams", "Idle", "SimplifyInference", "expose", "FuseOps"]);
  assert.deepEqual([stages[2].changed, stages[4].changed], [false, true]);
  assert.deepEqual(valuesOf((await stages.at(-1).model.run({ x: [1, -5] })).outputs[1]), [3, -3]);
});

test("a mutator is a pass, whose stage keeps the bound values and the lineage", async () => {
  class Subtract extends ExprMutator {
    visitCall(call) {
      const after = super.visitCall(call);
      return after.op === "add" ? relay.subtract(...after.args) : after;
    }
  }
  const model = await sample();
  const passes = [{ name: "Subtract", after: "source", run: ({ main }) => new Subtract().visit(main) }];
  const stages = model.pipeline({ passes });
  assert.deepEqual([stages[1].changed, Object.keys(stages[1].model.params)], [true, ["w"]]);
  assert.deepEqual(valuesOf((await stages[1].model.run({ x: [1, -5] })).get("%4")), [1, 49]);
  assert.equal(model.fateOf("%0", stages.at(-1).model).kind, "folded");
});

test("a mistake is named, and leaves no stage behind", async () => {
  const model = await sample();
  const before = memoryUsage().models;
  assert.throws(() => model.apply("FoldConstants"), failure("argument", "FoldConstant"));
  assert.throws(() => model.apply("FuseOps", { depth: 2 }), failure("argument", "depth", "max_depth"));
  assert.throws(() => model.apply("FuseOps", { max_depth: "deep" }), failure("argument", "an integer"));
  assert.throws(() => model.pipeline({ optLevel: 4 }), failure("argument", "0 to 3"));
  assert.throws(() => model.pipeline({ disable: ["Fuse"] }), failure("argument", "FuseOps"));
  assert.throws(() => model.pipeline({ passes: [() => {}] }), failure("argument", "must return a model"));
  assert.throws(() => model.pipeline({ passes: [{ name: "A", run: (m) => m, after: "B" }] }), failure("argument", "B"));
  assert.ok(memoryUsage().models <= before);
});

test("the manual lists every pass with its level", async () => {
  const manual = readFileSync("docs/passes.md", "utf8");
  for (const { name, optLevel } of await listPasses())
    assert.ok(manual.includes(`| \`${name}\` | ${optLevel} |`), name);
});

test("a link carries the stage, which runs on the values that the source was given", async () => {
  const text = readFileSync(modelPath("net.relay"), "utf8");
  const stage = { optLevel: 3, disable: ["FuseOps"], pass: "FoldConstant", occurrence: 2 };
  const scene = await decodeLink(await encodeLink({ model: text, seed: 3, stage }));
  assert.deepEqual(scene.stage, stage);
  const runner = new SceneRunner(() => assert.fail());
  const { model, trace } = await runner.run(scene);
  assert.ok(!model.nodes.some(({ op }) => op === "nn.batch_norm"));
  // The variance is generated as one only while a batch norm shows its role.
  const [expected] = (await (await load(text)).run({}, { fill: 3 })).outputs;
  assert.ok(valuesOf(expected).every((value, i) => Math.abs(value - trace.outputs[0].data[i]) < 1e-5));
  await assert.rejects(
    runner.run({ ...scene, stage: { ...stage, optLevel: 0 } }),
    failure("argument", "no FoldConstant"),
  );
});

test("an input that came from a file is not folded away", async () => {
  const fileOf = async (name) => {
    const bytes = readFileSync(modelPath(name));
    return { name, size: bytes.length, sha256: await sha256Of(bytes), bytes };
  };
  const files = await Promise.all(["net.params", "net-input.npy"].map(fileOf));
  const stage = { optLevel: 3, disable: [], pass: "FuseOps", occurrence: 1 };
  const link = await encodeLink({ model: readFileSync(modelPath("net.relay"), "utf8"), files, stage });
  const { model } = await new SceneRunner(() => assert.fail()).run(await decodeLink(link));
  assert.deepEqual(Object.keys(model.params), ["input"]);
});
