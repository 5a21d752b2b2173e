// The whole of Relay's text, as TVM prints it and as people write it. Expected values are worked by hand.
import assert from "node:assert/strict";
import { test } from "node:test";
import { assertRefused, outputsOf, textFixture, warningsOf, withModel } from "./support/text.mjs";

const main = (body) => `def @main(%x: Tensor[(2), float32]) {\n${body}\n}`;
const x = [1, 2];

test("data types, matches, references and a recursive let, as TVM printed them", async () => {
  assert.deepEqual(await outputsOf(textFixture("control"), { x }), [
    [7, 14],
    [-1, -2],
  ]);
});

test("the metadata gives extents their names, attributes and constants", async () => {
  const y = { dtype: "float32", shape: [6, 4], data: Float32Array.from({ length: 24 }, (_, i) => i) };
  const [piece, sums, dilated, added, scalar] = await outputsOf(textFixture("metadata"), { x: [[1, 2, 3, 4]], y });
  assert.deepEqual(piece, [4, 5, 6, 7, 8, 9, 10, 11]);
  assert.deepEqual(sums, [0, 1, 3, 6]);
  assert.deepEqual(dilated.slice(0, 8), [0, 0.5, 1, 0.5, 2, 0.5, 3, 4]);
  assert.deepEqual(added.slice(0, 5), [10, 21, 32, 43, 14]);
  assert.deepEqual(scalar, [-7]);
  assert.deepEqual(await withModel(textFixture("metadata"), (model) => model.inputs[0].shape), ["batch", 4]);
});

const programs = {
  "old references": ["let %r = ref(%x);\nlet %u = (%r := add(%r^, %x));\n%r^", [2, 4]],
  "a let as a let's value": ["let %a = let %b = negative(%x);\n%b;\nadd(%a, %a)", [-2, -4]],
  "a let in parentheses": ["%0 = (\nlet %b = negative(%x);\nmultiply(%b, %b)\n);\nadd(%0, %x)", [2, 6]],
  "a line mentioned outside its branch": [
    "%1 = if (False) {\n%0 = negative(%x);\nabs(%0)\n} else {\n%0\n};\nadd(%1, %0)",
    [-2, -4],
  ],
  "a number reused in an inner function": [
    "%0 = negative(%x);\n%1 = fn (%p) {\n%0 = add(%p, %p);\n%0\n};\nadd(%1(%x), %0)",
    [1, 2],
  ],
  "a variable declared twice": [
    "%0 = fn (%p: Tensor[(2), float32]) { negative(%p) };\n%1 = fn (%p-malformed-ir) { add(%p, %p) };\n%1(%0(%x))",
    [-2, -4],
  ],
  "a tuple on the last line, without semicolons": ["%0 = negative(%x)\n%1 = abs(%0)\n(%1,)", [1, 2]],
  "a field of a variable beside a dotted name": [
    "let %t = (%x, %x);\nlet %t.0.w = negative(%t.0);\nadd(%t.0.w, %t.0.w)",
    [-2, -4],
  ],
  "names with spaces and brackets": ["let %a b = negative(%x);\nlet %a(1):0 = add(%a b, %a b);\n%a(1):0", [-2, -4]],
  "a tuple pattern and arms without braces": [
    "match ((%x, 2f)) {\n(%a, %b) => %0 = multiply(%a, %b);\nnegative(%0),\n}",
    [-2, -4],
  ],
  "infix operators": ["%x + %x * 2f - 1f", [2, 5]],
  "a function called in place": ["fn (%p, Primitive=1) { negative(%p) }(%x)", [-1, -2]],
};
for (const [name, [body, expected]] of Object.entries(programs)) {
  test(name, async () => assert.deepEqual(await outputsOf(main(body), { x }), [expected]));
}

test("literals have their suffix's dtype, and six digits stand for a limit", async () => {
  const outputs = await outputsOf("(9223372036854775807i64, -2i16, 0.1f64, 1f16, -inff, nanf, True, 3.40282e+38f)");
  assert.deepEqual(outputs.flat(), [2n ** 63n - 1n, -2, 0.1, 0x3c00, -Infinity, NaN, 1, 2 ** 128 - 2 ** 104]);
  const clipped = "def @main(%n: int32) { clip(%n, a_min=-2.14748e+09f, a_max=2.14748e+09f) }";
  assert.deepEqual(await outputsOf(clipped, { n: 2147483646 }), [[2147483646]]);
});

test("every line has its value, its place and its names, used or not", async () => {
  const text = main("%0 = negative(%x) /* span=net/neg:3:4 */;\n%1 = add(%0, %0);\n%2 = %0;\nabs(%2)");
  await withModel(text, async (model) => {
    const trace = await model.run({ x });
    assert.deepEqual([...trace.get("%1").data], [-2, -4]);
    assert.equal(model.indexOf("%2"), model.indexOf("net/neg"));
    assert.equal(model.nodes[model.indexOf("%1")].line, 3);
    trace.dispose();
  });
});

test("without a signature, unknown names are parameters in order of appearance", async () => {
  const names = (model) => model.inputs.map(({ name }) => name);
  assert.deepEqual(await withModel("%0 = add(%b, %in.1);\n%1 = add(%0, %in);", names), ["b", "in.1", "in"]);
});

test("a module without @main runs its last function, and says so", async () => {
  const text = "def @a() { 1 }\ndef @b() { add(@a(), 2) }";
  assert.deepEqual(await outputsOf(text), [[3]]);
  assert.match(await warningsOf(text), /@b/);
});

test("an operator that is not here loads, unless its name is a slip", async () => {
  for (const name of ["nn.relu_grad", "contrib.ethosu.conv2d", "qnn.relu", "my_kernel"]) {
    assert.match(await warningsOf(main(`${name}(%x, %x)`)), new RegExp(name));
  }
  await assertRefused(main("nn.rleu(%x)"), { code: "operator", line: 2, message: /did you mean nn\.relu\?/ });
  await assertRefused(main("softmax(%x)"), { code: "operator", message: /did you mean nn\.softmax\?/ });
});

test("attributes that were left in the metadata are never taken for their defaults", async () => {
  await assert.rejects(outputsOf(main("cumsum(%x, meta[relay.attrs.ScanopAttrs][0])"), { x }), /in the metadata/);
});

test("a shift of floats loads, as in TVM, and fails when it is run", async () => {
  assert.equal(await warningsOf(main("left_shift(%x, %x)")), "");
  await assert.rejects(outputsOf(main("left_shift(%x, %x)"), { x }), { line: 2, message: /only integers/ });
});

const mistakes = [
  ["%0 = abs(%x);\nadd(%0, %1)", 3, 9, /%1 is used before/],
  ["abs(%xx)", 2, 5, /did you mean %x\?/],
  ["%0 = if (True) { let %a = %x; %a } else { %x };\n%a", 3, 1, /outside/],
  ["%0 = abs(%x;\n%0", 2, 12, /expected `,` or `\)`/],
  ["abs(%x);\n%1 = abs(%x);\n%1", 3, 1, /expected `}`/],
  ["%0 = abs(%x);\n}\n%1 = abs(%0);\nabs(%1)", 4, 1, /expected `def`/],
  ["%0 = abs(%x);\nabs %0", 3, 1, /expected an expression/],
  ['/* é */ cast(%x, dtype="int8)', 2, 24, /not closed/],
  ["add(%x, 300i8)", 2, 9, /300 does not fit in int8/],
  ["fn (%a, %a) { %a }", 2, 9, /two parameters/],
  ["match (%x) { Nil => %x }", 2, 14, /constructor Nil/],
];
for (const [body, line, column, message] of mistakes) {
  test(`refuses ${JSON.stringify(body)}`, () => assertRefused(main(body), { line, column, message }));
}

test("damaged metadata is refused, with a place", async () => {
  const text = textFixture("metadata");
  const table = text.split("\n").indexOf("#[metadata]") + 2;
  await assertRefused(text.slice(0, -40), { line: table, message: /never closed/ });
  await assertRefused(text.replace('"root": 1,', '"root": 1'), { line: table + 2, message: /not valid JSON/ });
  await assertRefused(text.replace('"root": 1', '"root": 999'), { message: /beyond its/ });
  await assertRefused(text.replace("P6G0", "P6G!"), { line: 7, message: /not base64/ });
  await assertRefused(text.replace("Constant][1]", "Constant][2]"), { line: 8, message: /has 2 constants/ });
  await assertRefused(text.replace('"root": 1', `"root": ${"[".repeat(1e5)}`), { code: "limit" });
});

test("nesting of every kind is limited", async () => {
  const deep = ["(", "abs(", "if (", "if (True) { ", "fn () { ", "let %a = ", "match (", "match (%x) { _ => ", "ref("];
  const bodies = [
    ...deep.map((opening) => opening.repeat(1e4)),
    `${"if (True) { %x } else ".repeat(1e4)}{ %x }`,
    `match (%x) { ${"(".repeat(1e4)}`,
    ...["(", "fn () -> ", "ref(", "A["].map((opening) => `let %a: ${opening.repeat(1e4)}`),
  ];
  for (const body of bodies) await assertRefused(main(body), { code: "limit", line: 2 });
});

test("length is not: long chains of lines and of lets load and print", async () => {
  const count = 30_000;
  const lines = Array.from({ length: count }, (_, i) => `%${i + 1} = add(%${i}, 1f);`);
  assert.deepEqual(await outputsOf(main(`%0 = abs(%x);\n${lines.join("\n")}\n%${count}`), { x }), [
    [count + 1, count + 2],
  ]);
  const lets = main(`${"let %x = add(%x, 1f);\n".repeat(count)}%x`);
  const reprinted = await withModel(lets, (model) => model.toText());
  assert.deepEqual(await outputsOf(reprinted, { x }), [[count + 1, count + 2]]);
});
