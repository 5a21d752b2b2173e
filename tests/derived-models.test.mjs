// withOutputs, slice and equals. Expected values are worked out by hand.
import assert from "node:assert/strict";
import { test } from "node:test";
import { load, loadFile } from "relayscope";

const diamond = `def @main(%x: Tensor[(2), float32], %w: Tensor[(2), float32], %idle: float32) {
  %0 = multiply(%x, %w);
  %1 = add(%0, 1f);
  %2 = negative(%1);
  %3 = subtract(%2, %0);
  nn.relu(%3)
}`;
const withLets = `def @main(%x: Tensor[(2), float32], %y: Tensor[(2), float32]) {
  let %a = add(%x, 1f);
  let %b = multiply(%a, %a);
  let %c = add(%b, %y);
  %0 = split(%c, indices_or_sections=2);
  %1 = %0.1;
  (%1, (%b, %a))
}`;
const values = (trace) => trace.outputs.map(({ data }) => [...data]);
const names = (ports) => ports.map(({ name }) => name);
const bound = () => load(diamond, { params: { w: [2, -3] } });

test("withOutputs adds nodes to the result, and duplicates none", async () => {
  const model = await bound();
  const exposed = model.withOutputs(["%1", 0]);
  const trace = await exposed.run({ x: [1, 2] });
  assert.deepEqual(values(trace), [
    [0, 11],
    [3, -5],
    [2, -6],
  ]);
  assert.deepEqual(names(exposed.outputs), ["output", "%1", "%0"]);
  assert.deepEqual(names(exposed.nodes).slice(0, -1), names(model.nodes));
  assert.deepEqual([...trace.get("output").data], [0, 11]);
  model.dispose();
  assert.ok((await load(exposed.toText())).equals(exposed));
});

test("withOutputs flattens tuples, and reaches under lets", async () => {
  const exposed = (await load(withLets)).withOutputs(["%c", "%0"]);
  const trace = await exposed.run({ x: [1, 2], y: [10, 20] });
  assert.deepEqual(values(trace), [[29], [4, 9], [2, 3], [14, 29], [14], [29]]);
  assert.equal(exposed.nodes.filter(({ op }) => op === "field").length, 2);
});

test("slice turns nodes into inputs and outputs, and drops what it does not need", async () => {
  const model = await bound();
  const head = model.slice({ to: "%1" });
  assert.deepEqual(names(head.inputs), ["x"]);
  assert.deepEqual(values(await head.run({ x: [1, 2] })), [[3, -5]]);
  const middle = model.slice({ from: "%1", to: "%2" });
  assert.deepEqual([names(middle.inputs), Object.keys(middle.params)], [["1"], []]);
  const trace = await middle.run({ "%1": [5, 6] });
  assert.deepEqual([...trace.get("%2").data, ...trace.get("%1").data], [-5, -6, 5, 6]);
  const around = model.slice({ from: "%1" });
  assert.deepEqual(values(await around.run({ "%1": [-5, 0], x: [1, 2] })), [[3, 6]]);
});

test("slice cuts at a let's variable", async () => {
  const part = (await load(withLets)).slice({ from: "%b", to: "%c" });
  assert.deepEqual(names(part.inputs), ["b", "y"]);
  assert.deepEqual(values(await part.run({ b: [1, 2], y: [10, 20] })), [[11, 22]]);
});

test("the two halves of an ONNX model give what the whole does", async () => {
  const model = await loadFile("examples/models/conv-relu-pool.onnx");
  const whole = await model.fill(1).run();
  const cut = model.nodes.find(({ op }) => op === "nn.relu").aliases[0];
  const tail = model.slice({ from: cut });
  assert.deepEqual(names(tail.inputs), [cut]);
  assert.deepEqual((await tail.run({ [cut]: whole.get(cut) })).outputs, whole.outputs);
});

test("a derived model never uses a number again", async () => {
  const head = (await load(diamond.replace("%1 = add(%0, 1f)", "%1 = add(exp(%0), 1f)"))).slice({ to: "%1" });
  assert.deepEqual(head.toText({ types: false }).match(/%\d+ = \w+/g), ["%0 = multiply", "%4 = exp", "%1 = add"]);
  assert.equal(head.nodes[1].name, "exp@3");
});

test("a cut that cannot be made says why", async () => {
  const model = await bound();
  assert.throws(() => model.slice({ from: "%3", to: "%1" }), /%1 does not depend on %3/);
  assert.match(model.slice({ from: ["%0", "%3"], to: "%1" }).warnings.at(-1), /does not depend on %3/);
  assert.throws(() => model.withOutputs(["%9"]), { code: "name" });
  assert.throws(() => model.withOutputs("%1.0"), /there is no %1\.0/);
  assert.throws(() => model.slice({ until: "%1" }), /no option "until"/);
  const branching = await load("def @main(%c: bool, %x: float32) { if (%c) { %0 = exp(%x); log(%0) } else { %x } }");
  assert.throws(() => branching.withOutputs("%0"), /%0 lies inside output/);
});

const pair = "Tensor[(2), float32]";

test("a slice keeps the writes that its reads see, in their order", async () => {
  const graph = await load(`def @main(%x: float32, %late: float32) {
    %0 = ref(%x);
    %1 = ref_read(%0);
    %2 = add(%1, 1f);
    %3 = ref_write(%0, %2);
    %4 = ref_read(%0);
    %5 = ref_write(%0, %late);
    multiply(%4, %1)
  }`);
  assert.deepEqual(values(await graph.slice({ to: "%4" }).run({ x: 3 })), [[4]]);
  assert.deepEqual(values(await graph.slice({ from: "%1" }).run({ x: 0, "%1": 5 })), [[30]]);
  assert.deepEqual(values(await graph.slice({ from: "%2", to: "%4" }).run({ x: 0, "%2": 7 })), [[7]]);
  assert.throws(() => graph.slice({ from: "%3" }), /%3 writes to a reference/);

  // Without %a, nothing but its place among the lets puts the first read before the write.
  const lets = await load(`def @main(%x: float32) {
    let %r = ref(%x);
    %0 = ref_read(%r);
    let %a = negative(%0);
    let %u = ref_write(%r, 9f);
    %1 = ref_read(%r);
    add(%a, %1)
  }`);
  const part = lets.slice({ from: "%a", to: ["%0", "%1", "%a"] });
  assert.deepEqual(values(await part.run({ x: 3, a: 1 })), [[3], [9], [1]]);
});

test("a slice's input answers to all of its node's names, and takes none from another", async () => {
  const model = await load(
    `def @main(%x: ${pair}, %v1: ${pair}) {
      %1 = negative(%x) /* span=scope/neg:0:0 */;
      subtract(%1, %v1)
    }`,
    { params: { 1: [10, 20] } },
  );
  const bySpan = model.slice({ from: "scope/neg" });
  assert.deepEqual([...(await bySpan.run({ "scope/neg": [1, 2] })).get("%1").data], [1, 2]);
  const byNumber = model.slice({ from: "%1" });
  const trace = await byNumber.run({ "%1": [1, 2], 1: [30, 40] });
  assert.deepEqual([values(trace), [...trace.get("scope/neg").data]], [[[-29, -38]], [1, 2]]);
  assert.equal(model.fateOf("%1", byNumber).kind, "kept");
  assert.ok((await load(byNumber.toText())).equals(byNumber));
});

test("a tuple that is written out can be an input or an output, and its fields keep their names", async () => {
  const model = await load(`def @main(%x: float32) { %0 = negative(%x); %1 = (%0, %x); (%1, %0) }`);
  const head = model.slice({ to: "%1" });
  assert.deepEqual([names(head.outputs), head.nodes.length], [["%1.0", "%1.1"], 2]);
  assert.deepEqual([...(await head.run({ x: 2 })).get("%1.0").data], [-2]);
  assert.deepEqual(values(await model.slice({ from: "%1" }).run({ "%1": [5, 6], x: 2 })), [[5], [6], [-2]]);
  assert.deepEqual(names(model.withOutputs("output").outputs), ["%0", "x", "%0", "%0", "x", "%0"]);
});

test("withOutputs takes each field once", async () => {
  const split = `split(%x, indices_or_sections=2)`;
  const model = await load(`def @main(%x: ${pair}) { let %s = ${split}; negative(%s.0) }`);
  assert.equal(model.withOutputs(["%s", "%s.1"]).nodes.filter(({ op }) => op === "field").length, 2);
});

test("a seed gives a parameter the same value in every slice and stage", async () => {
  const model =
    await load(`def @main(%x: Tensor[(?, 2), float32], %w: Tensor[(2, 2), float32], %g: ${pair}, %b: ${pair},
      %mean: ${pair}, %variance: ${pair}) {
    %0 = transpose(%w);
    %1 = nn.dense(%x, %0, units=2);
    %2 = nn.batch_norm(%1, %g, %b, %mean, %variance);
    %2.0
  }`);
  const { params } = model.fill(7);
  const parts = [model.slice({ to: "%0" }), model.slice({ to: "%1" }).slice({ to: "%0" })];
  for (const part of [...parts, ...model.pipeline().map((stage) => stage.model)]) {
    const trace = await part.run({}, { fill: 7 });
    for (const { name } of part.inputs) assert.deepEqual(trace.get(name), params[name], name);
  }
});

test("text reads back to an equal model, whatever is bound or pinned", async () => {
  const text = "def @main(%x: Tensor[(?, 2), float32]) { exp(%x) }";
  const [open, pinned] = [await load(text), await load(text, { shapes: { x: [3, 2] } })];
  for (const model of [open.fill(1), pinned, pinned.fill(1)]) assert.ok((await load(model.toText())).equals(model));
  assert.deepEqual([pinned.equals(pinned.apply("FoldConstant")), pinned.equals(open)], [true, false]);
});

test("a derived model warns once of the operators that it cannot run, and of no others", async () => {
  const model = await load(`def @main(%x: ${pair}) { %0 = exp(%x); my.op(%0) }`);
  assert.match(model.warnings.join(), /my\.op/);
  assert.deepEqual([model.slice({ to: "%0" }).warnings, model.withMain(model.main).warnings], [[], model.warnings]);
});

test("fateOf follows a fused function and each of its calls, and refuses a stranger", async () => {
  const text = `def @main(%x: float32) {
    %1 = fn (%p: float32, Primitive=1) { %0 = negative(%p); add(%0, 1f) };
    %2 = %1(%x);
    %3 = %1(%2);
    exp(%3)
  }`;
  const [model, stranger] = [await load(text), await load(text)];
  assert.equal(model.fateOf("%1", model.apply("FoldConstant")).kind, "kept");
  const opened = model.apply("DefuseOps");
  const trace = await opened.run({ x: 5 });
  assert.deepEqual(
    ["%2", "%3", "%0"].map((name) => [model.fateOf(name, opened).holder, ...trace.get(name).data]),
    [
      ["%2", -4],
      ["%3", 5],
      ["%0", 4],
    ],
  );
  assert.throws(() => model.fateOf("%2", stranger), /derived from this one/);
});

test("a pipeline takes a further pass by its name", async () => {
  const stages = (await bound()).pipeline({ optLevel: 0, passes: ["ToANormalForm"] });
  assert.deepEqual([stages.at(-2).pass, stages.at(-2).changed], ["ToANormalForm", true]);
  assert.match(stages.at(-2).model.toText({ types: false }), /let %v3 = subtract/);
});

test("equals minds structure, and not names, defaults or bindings", async () => {
  const program = (body, type = "Tensor[(2, 2), float32]") => load(`def @main(%x: ${type}) { ${body} }`);
  const base = await program("%0 = nn.softmax(%x); %1 = add(%0, %0); multiply(%1, 2f)");
  const equal = async (...parts) => base.equals(await program(...parts));
  assert.ok(await equal("%7 = nn.softmax(%x, axis=-1); %8 = exp(%x); multiply(add(%7, %7), 2.00001f)"));
  assert.ok(base.equals(base.fill(1)));
  assert.ok(!(await equal("multiply(add(nn.softmax(%x), nn.softmax(%x)), 2f)")), "sharing");
  assert.ok(!(await equal("%0 = nn.softmax(%x, axis=0); multiply(add(%0, %0), 2f)")), "attribute");
  assert.ok(!(await equal("%0 = nn.softmax(%x); multiply(add(%0, %0), 2.0001f)")), "constant");
  assert.ok(!(await equal("%0 = nn.softmax(%x); multiply(2f, add(%0, %0))")), "order");
  assert.ok(!(await equal("%0 = nn.softmax(%x); multiply(add(%0, %0), 2f)", "Tensor[(2, 3), float32]")), "type");
  assert.throws(() => base.equals("text"), /needs a model/);
});

test("equals tells variables apart by where they are bound", async () => {
  const [first, renamed, swapped] = await Promise.all(
    [
      "%a: float32, %b: float32) { subtract(%a, %b)",
      "%b: float32, %a: float32) { subtract(%b, %a)",
      "%a: float32, %b: float32) { subtract(%b, %a)",
    ].map((rest) => load(`def @main(${rest} }`)),
  );
  assert.deepEqual([first.equals(renamed), first.equals(swapped)], [true, false]);
});

test("a chain of 100,000 nodes is cut and compared without recursion", async () => {
  const lines = Array.from({ length: 100_000 }, (_, i) => `%${i} = add(${i ? `%${i - 1}` : "%x"}, 1f);`);
  const model = await load(`def @main(%x: float32) {\n${lines.join("\n")}\n%99999 }`);
  const part = model.slice({ from: "%9", to: "%99998" });
  assert.deepEqual(values(await part.run({ "%9": 0 }, { keep: [] })), [[99_989]]);
  assert.ok(model.equals(model.apply("BindParams")));
});
