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
