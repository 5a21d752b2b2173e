// Damaged text gives the same program as clean text, with places true to what the user gave.
import assert from "node:assert/strict";
import { test } from "node:test";
import { listModules } from "relayscope";
import { cleanPrograms } from "./support/clean-programs.mjs";
import { chooseDamage, damaged, everyKind, mustBeMended } from "./support/damage.mjs";
import { assertRefused, outputsOf, printed, seededRandom, warningsOf, withModel } from "./support/text.mjs";

const programs = await Promise.all(
  Object.entries(cleanPrograms).map(async ([name, text]) => ({ name, text, expected: await printed(text) })),
);

test("clean text is read without a word", async () => {
  for (const { name, text } of programs) assert.equal(await warningsOf(text), "", name);
});

for (const kind of Object.keys(everyKind)) {
  test(`mends ${kind}`, async () => {
    for (const { name, text, expected } of programs) {
      assert.equal(await printed(damaged(text, [kind], seededRandom(1))), expected, name);
    }
  });
}

test("mends random combinations, and never reads one as another program", async () => {
  for (let seed = 0; seed < 1500; seed++) {
    const random = seededRandom(seed);
    const { name, text, expected } = random.pick(programs);
    const kinds = chooseDamage(random);
    const result = await printed(damaged(text, kinds, random)).catch((error) => error);
    if (result.name === "RelayScopeError" && !mustBeMended(kinds)) continue;
    assert.equal(result, expected, `seed ${seed}: ${name} after ${kinds.join(", ")}: ${result.message}`);
  }
});

test("a mistake has its line and column in the text as it was given", async () => {
  const text =
    'def @main(%é: float32) {\n  %0 = cast(%é, dtype="int8");\n  %1 = add(%0, cast(%é, dtype="int8"), %oops);\n  abs(%1)\n}';
  for (let seed = 0; seed < 300; seed++) {
    const random = seededRandom(seed);
    const kinds = chooseDamage(random).filter((kind) => !/Wrapped|utf|powerShell|windows/.test(kind));
    if (kinds.length > 3) continue;
    const given = damaged(text, kinds, random);
    const before = given.slice(0, given.indexOf("%oops")).split(/\r\n?|\n/);
    await assertRefused(given, { line: before.length, column: before.at(-1).length + 1, message: /%oops/ });
  }
});

const scaling = (factor) => `def @main(%x: float32) {\n  %0 = multiply(%x, ${factor}f);\n  negative(%0)\n}\n`;

test("the modules in a log are listed, and one is chosen", async () => {
  const log = `Before FoldConstant:\n${scaling(2)}\n[10:00:01] After FuseOps\n#[version = "0.0.5"]\n${scaling(3)}${scaling(4)}done\n`;
  assert.deepEqual(await listModules(log), [
    { title: "Before FoldConstant:", firstLine: 2, lastLine: 5 },
    { title: "[10:00:01] After FuseOps", firstLine: 8, lastLine: 12 },
    { title: "", firstLine: 13, lastLine: 16 },
  ]);
  assert.deepEqual(await outputsOf(log, { x: 1 }), [[-2]]);
  assert.match(await warningsOf(log), /3 modules/);
  assert.match(await withModel(log, (model) => model.toText(), { module: 2 }), /4f/);
  await assert.rejects(withModel(log, String, { module: 3 }), { code: "argument", message: /holds 3/ });
});

const stories = {
  "a line quoted before the module": `It fails at\n%0 = multiply(%x, 9f);\nin def @main(%x), that is:\n\n${scaling(2)}`,
  "a function on one line":
    'See:\ndef @two() { 2 }\ndef @main(%x: float32) { cast(negative(@two()), dtype="float32") }',
  "a long comment before its result": `See:\n${scaling(2).replace(";\n", ";\n  # and at last, whatever %0 is, its sign is turned\n")}`,
  "a log entry within it": scaling(2).replace(";\n", ";\n[10:00:01] tuner.cc:7: no log (falling back\n"),
  "a diff": `--- a\n+++ b\n@@ -1,4 +1,4 @@\n${scaling(2).replace(/^/gm, " ").replace("   %0", "-  %0 = abs(%x);\n+  %0")}`,
  "line numbers on lines of their own": scaling(2)
    .split("\n")
    .map((line, index) => `${index + 1}\n${line}\n`)
    .join(""),
  "all of it commented out": scaling(2).replace(/^/gm, "// "),
  "the strings of pprint":
    "('def @main(%x: '\n 'float32) {\\n'\n '  %0 = multiply(%x, 2f);\\n'\n '  negative(%0)\\n'\n '}\\n')",
  "a continued prompt": `>>> text = """${scaling(2).replaceAll("\n", "\n... ")}"""`,
  "TVM's error messages": `The program has been annotated with them:\n${scaling(2)
    .replace("2f);", "2f) an internal invariant was violated [10:00:01] op.cc:1\nStack trace:\n  [bt] (0) f()\n; ;")
    .replace("(%0)", "(%0) unable to unify: `int32` and `float32`; ")}`,
  "prose between its functions":
    "def @main(%x: float32) { @f(%x) }\nand the helper:\ndef @f(%y: float32) { multiply(%y, -2f) }",
};
for (const [name, text] of Object.entries(stories)) {
  test(`reads a module with ${name}`, async () => assert.deepEqual(await outputsOf(text, { x: 1 }), [[-2]]));
}

test("text that is cut after a line runs as far as it goes, with a warning", async () => {
  const cut = "def @main(%x: float32) -> int8 {\n  %0 = multiply(%x, 2f);\n";
  assert.deepEqual(await outputsOf(cut, { x: 1 }), [[2]]);
  assert.match(await warningsOf(cut), /line 2: a closing brace is missing/);
});

test("a damaged line within a paste is an error, not the end of the program", async () => {
  await assertRefused("See:\n%0 = abs(%x);\n1 = abs(%0);\n%2 = abs(%0);\n", { line: 3 });
  await assertRefused(scaling(2).replace("(%x:", "(x:"), { line: 1, message: /a variable/ });
  await assertRefused(scaling(2).replace("@", ""), { line: 1, message: /@main/ });
  await assertRefused(`See:\n${scaling(2).replace("negative(%0)", "negative %0")}`, { line: 4 });
});

const others = {
  "@I.ir_module\nclass Module:\n    @R.function\n    def main(x: R.Tensor((2,))):\n        return x": /Relax/,
  "@T.prim_func\ndef main(a: T.handle):\n    T.evaluate(0)": /TIR/,
  '#[version = "0.0.5"]\n@main = primfn(A_1: handle) -> () {\n}': /TIR/,
  '{"nodes": [{"op": "tvm_op"}], "arg_nodes": [0]}': /graph (in )?JSON/,
  'import tvm\nx = relay.var("x")\nprint(x)': /Python/,
  "Why do my numbers differ by 3%?\nThanks": /no Relay in this text/,
  " \n": /empty/,
};
for (const [text, message] of Object.entries(others)) {
  test(`says what ${JSON.stringify(text.slice(0, 24))} is`, () => assertRefused(text, { message }));
}
