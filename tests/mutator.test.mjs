// Visiting and rewriting loaded models. Expected values are worked out by hand.
import assert from "node:assert/strict";
import { test } from "node:test";
import { ExprMutator, ExprVisitor, load, loadFile, relay } from "relayscope";
import { modelPath } from "./support/files.mjs";
import { Replace } from "./support/mutators.mjs";
import { failure, program, valuesOf } from "./support/programs.mjs";
import { textFixture } from "./support/text.mjs";

const diamond = () =>
  program({ x: [2] }, [
    "%0 = nn.relu(%x)",
    "%1 = negative(%x)",
    "%7 = add(%0, %1) /* span=sum:0:0 */",
    "multiply(%7, %0)",
  ]);
const lines = (model) => model.nodes.map(({ name, op }) => `${name} ${op}`);
const results = async (model, inputs) => (await model.run(inputs)).outputs.map(valuesOf);

test("a visitor sees each node once, from the leaves up", async () => {
  const seen = [];
  class Lister extends ExprVisitor {
    visitVar = (variable) => seen.push(variable.name);
    visitCall = (call) => seen.push(`${call.name} ${call.op} ${call.shape} ${call.line} ${call.aliases}`);
  }
  new Lister().visit((await diamond()).main);
  assert.deepEqual(seen, ["x", "%0 nn.relu 2 2 ", "%1 negative 2 3 ", "%7 add 2 4 sum", "output multiply 2 5 "]);
});

test("where nothing changes, the very same nodes come back, and load to the same model", async () => {
  for (const model of [await load(textFixture("control")), await loadFile(modelPath("conv-relu-pool.onnx"))]) {
    assert.equal(new ExprMutator().visit(model.main), model.main);
    const again = await load(model.main, { params: model.params });
    assert.ok(again.equals(model));
    assert.deepEqual([again.nodes, again.inputs, again.outputs], [model.nodes, model.inputs, model.outputs]);
  }
});

test("survivors keep their names, places and lineage, and no number is used again", async () => {
  const model = await diamond();
  const first = await load(new Replace("nn.relu", relay.abs).visit(model.main));
  assert.deepEqual(lines(first), ["%8 abs", "%1 negative", "%7 add", "output multiply"]);
  assert.deepEqual([first.indexOf("sum"), first.warnings], [2, []]);
  assert.deepEqual(await results(first, { x: [-3, 2] }), [[18, 0]]);
  assert.deepEqual(first.sourcesOf("%7"), model.sourcesOf("%7"));
  assert.deepEqual(first.sourcesOf("%8"), [{ ...model.sourcesOf("%0")[0], holdsValue: false }]);

  const second = await load(new Replace("abs", (x) => x).visit(first.main));
  assert.deepEqual(lines(await load(new Replace("negative", relay.exp).visit(second.main))), [
    "%9 exp",
    "%7 add",
    "output multiply",
  ]);
});

test("a result with both a node and its rewritten copy gets a warning", async () => {
  const { main } = await diamond();
  const stale = main.body.args[0];
  const rebuilt = await load(relay.tuple([new Replace("negative", relay.abs).visit(main.body), stale]));
  assert.match(rebuilt.warnings.join(), /both a node and its rewritten copy.*%7 \(add\)/);
  assert.deepEqual(valuesOf((await rebuilt.run({ x: [1, 2] })).get("%7")), [0, 0], "the name stays with the original");

  const byHand = await load(relay.tuple([new Replace("add", relay.add).visit(main.body), stale]));
  assert.match(byHand.warnings.join(), /rewritten copy.*%7 \(add\)/);
  const wrapped = await load(new Replace("add", (left, right) => relay.add(stale, relay.add(left, right))).visit(main));
  assert.deepEqual(wrapped.warnings, []);
});

test("a method that gives no expression is named", async () => {
  const { main } = await diamond();
  assert.throws(
    () => new Replace("add", () => {}).visit(main),
    failure("argument", "visitCall returned nothing for %7"),
  );
  const withMethods = (methods) => () => Object.assign(new ExprMutator(), methods).visit(main);
  assert.throws(withMethods({ visitVar: async (x) => x }), failure("argument", "visitVar", "Promise"));
  assert.throws(withMethods({ visitVar: () => relay.const([1, 2]) }), failure("argument", "visitVar", "must be a var"));
  assert.throws(
    withMethods({
      visitCall(call) {
        return this.visit(call);
      },
    }),
    failure("argument", "super.visitCall"),
  );
  assert.throws(() => new ExprVisitor().visit("%0"), failure("argument", "model.main"));
});

test("types follow a change, whatever the source stated", async () => {
  const type = "Tensor[(2), float32]";
  const { main } = await load(
    `def @main(%x: ${type}) -> ${type} { %0 = exp(%x) /* ty=${type} */; negative(%0) /* ty=${type} */ }`,
  );
  const longer = new Replace("exp", (x) => relay.concatenate([x, x])).visit(main);
  assert.deepEqual(longer.body.shape, [4]);
  const model = await load(longer);
  assert.deepEqual([await results(model, { x: [1, 2] }), model.warnings], [[[-1, -2, -1, -2]], []]);
});

test("a rebuilt call may be ill-typed until the model is loaded", async () => {
  const broken = new Replace("nn.relu", (x) => relay.concatenate([x, x])).visit((await diamond()).main);
  await assert.rejects(load(broken), failure("type", "add", "(4)"));
});

test("other functions and data types come along, and can be rewritten too", async () => {
  // Its results are x + 2x + 4x and -x.
  const { main } = await load(textFixture("control"));
  const x = [1, 2];
  assert.deepEqual(await results(await load(new Replace("multiply", relay.add).visit(main)), { x }), [
    [9, 12],
    [-1, -2],
  ]);
  const total = new Replace("add", relay.maximum).visit(main.functions.total);
  assert.deepEqual(await results(await load(relay.module({ main, total })), { x }), [
    [4, 8],
    [-1, -2],
  ]);

  const renamed = Object.assign(new ExprMutator(), { visitVar: ({ name, type }) => relay.var(`new_${name}`, type) });
  const allNew = relay.module({ main: renamed.visit(main), total: renamed.visit(main.functions.total) });
  assert.deepEqual(await results(await load(allNew), { new_x: x }), [
    [7, 14],
    [-1, -2],
  ]);
});

test("two models join, unless they disagree on a function", async () => {
  const squaring = () => program({ x: [2] }, ["%0 = abs(%x)", "multiply(%0, %0)"]);
  const [left, right] = [await squaring(), await squaring()];
  const joined = await load(relay.fn(left.main.params, relay.call(right.main, [left.main.body])));
  assert.deepEqual(await results(joined, { x: [2, 3] }), [[16, 81]]);
  assert.deepEqual([new Set(joined.nodes.map(({ name }) => name)).size, joined.warnings], [6, []]);

  const calling = (op) => load(`def @f(%a: float32) { ${op}(%a) } def @main() { @f(1f) }`);
  const both = relay.add((await calling("exp")).main.body, (await calling("log")).main.body);
  await assert.rejects(load(both), failure("name", "each define @f"));
});

test("a rewritten write still comes before the read that followed it", async () => {
  const model = await program({ x: [2] }, [
    "%0 = ref(%x)",
    "%1 = negative(%x)",
    "%2 = ref_write(%0, %1)",
    "%3 = ref_read(%0)",
    "(%2, %3)",
  ]);
  const doubled = await load(new Replace("negative", (x) => relay.add(x, x)).visit(model.main));
  assert.deepEqual(await results(doubled, { x: [1, 2] }), [[2, 4]]);
});

test("lines that nothing uses are visited and kept", async () => {
  const { main } = await program({ x: [2] }, ["%0 = exp(%x)", "%1 = negative(%x)", "abs(%x)"]);
  const model = await load(relay.tuple([new Replace("exp", relay.sign).visit(main.body), main.params[0]]));
  const trace = await model.run({ x: [-3, 2] });
  assert.deepEqual([trace.get("%2"), trace.get("%1"), ...trace.outputs].map(valuesOf), [
    [-1, 1],
    [3, -2],
    [3, 2],
    [-3, 2],
  ]);
});

test("expressions outlive their model", async () => {
  const model = await diamond();
  const { main } = model;
  model.dispose();
  assert.throws(() => model.main, failure("disposed"));
  assert.deepEqual(await results(await load(main), { x: [1, 2] }), [[0, 0]]);
});

test("a chain of 100,000 nodes is rewritten from its first link", async () => {
  const count = 100_000;
  const chain = Array.from({ length: count }, (_, i) => `%${i + 1} = add(%${i}, %one)`);
  const model = await program({ x: [], one: [] }, ["%0 = negative(%x)", ...chain, `%${count}`]);
  const changed = await load(new Replace("negative", relay.abs).visit(model.main));
  assert.deepEqual(valuesOf((await changed.run({ x: 5, one: 1 }, { keep: [] })).outputs[0]), [count + 5]);
  assert.equal(changed.indexOf(`%${count}`), count);
});
