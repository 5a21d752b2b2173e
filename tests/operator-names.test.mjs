// Nothing tells an operator's kind from its name, and the tables that are keyed by operator name only real ones.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { listOperators } from "relayscope";
import { root } from "./support/files.mjs";

const names = (await listOperators()).map(({ name }) => name);
const known = new Set(names);

const sources = new Map(
  ["core", "wasm", "common", "cli", "web"].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true })
      .filter((path) => /\.(cpp|h|tsx?)$/.test(path))
      .map((path) => [`${folder}/${path.replaceAll("\\", "/")}`, readFileSync(join(root, folder, path), "utf8")]),
  ),
);

const EXEMPT = [
  // The one place that reads a name's namespace.
  "core/ir/operator.cpp",
  // Names as old releases of TVM wrote them and as users misspell them, before there is an operator to ask.
  "core/import/relay/upgrade/",
];

/** What the search finds that is no guess at an operator's kind. */
const ALLOWED = [
  // The name of a parameter.
  'core/analysis/diagnosis/causes.cpp: symbol.find("variance")',
  // Words for kinds of arithmetic and of terms.
  'core/compare/matching/work.cpp: "add", "add", "sqrt", "multiply"',
  'wasm/bindings/inspection.cpp: "sum", "mean", "maximum"',
  // The calls that the importer folds. One more would change the count of a model's nodes, by which links name them.
  'core/import/onnx/term.cpp: "concatenate", "expand_dims", "reshape", "squeeze", "strided_slice", "take"',
];

/** Each row of these says how to implement the operators that it lists. */
const TABLES = ["core/backend/loops/define/", "core/export/onnx/translate/", "core/export/source/python_forms.h"];

const withoutComments = (source) => source.replace(/\/\*\*.*?\*\/|^\s*\/\/.*?$/gms, "");
const checked = [...sources]
  .filter(([path]) => !EXEMPT.some((start) => path.startsWith(start)))
  .map(([path, text]) => [path, withoutComments(text)]);
const matchesOf = (source, pattern) => [...source.matchAll(pattern)];

const SEARCH = "(?:starts_with|ends_with|r?find|contains|startsWith|endsWith|includes|indexOf|search|match)";
/** Expressions that hold an operator's name. A plain `name` may be anything's. */
const OPERATOR = String.raw`\b(?:op|symbol|op(?:\(\))?(?:\.|->)name)`;
const WITH_ANY_PART = new RegExp(
  String.raw`${OPERATOR}\??\.${SEARCH}\([a-z/].*?\)|\.(?:test|exec)\([\w.]*${OPERATOR}\)`,
  "g",
);
const WITH_STATED_PART = new RegExp(
  String.raw`(?:(?:${OPERATOR}|\bname(?:\(\))?)\??\.${SEARCH}\(|${SEARCH}\(\w+, )"(\w[\w.]+)"\)`,
  "g",
);

const dotless = (text) => `_${text.replaceAll(".", "_").replace(/^_|_$/g, "")}_`;
/** Whether the text is whole words of some operator's name. */
const isPartOfName = (text) => names.some((name) => dotless(name).includes(dotless(text)));

function partialMatches(source) {
  const stated = matchesOf(source, WITH_STATED_PART).filter(([, part]) => isPartOfName(part));
  return [...matchesOf(source, WITH_ANY_PART), ...stated].map(([text]) => text);
}

/** Regular expressions that spell out parts of operators' names, and match several operators. */
function patterns(source) {
  return matchesOf(source, /(?<=[=(,:[] ?)\/(?![/*])((?:\\.|[^/\n\\])+)\//g)
    .filter(([, body]) => {
      const words = body.match(/(?<!\\)[a-z_]{3,}/g) ?? [];
      const parts = words.filter(isPartOfName);
      if (parts.length < 2 || 2 * parts.length <= words.length) return false;
      return names.filter((name) => new RegExp(body).test(name)).length > 1;
    })
    .map(([text]) => text);
}

/** Three or more names in one string, or in strings side by side. */
function lists(source) {
  return matchesOf(source, /"[\w. ]+"(?:,?\s*"[\w. ]+")*/g)
    .map(([text]) => text)
    .filter((text) => {
      const words = text.match(/[\w.]+/g) ?? [];
      return words.length > 2 && words.every((word) => known.has(word));
    });
}

test("the search finds each way of guessing, and lets an exact name pass", () => {
  const found = (source) => [...partialMatches(source), ...patterns(source), ...lists(source)].length > 0;
  const guesses = [
    'call.symbol.starts_with("qnn.")',
    'call.op().name.find("max_pool")',
    'name.ends_with("_norm")',
    "call.symbol.find(part)",
    'mentions(call, {"nn.dense", "nn.matmul", "einsum"})',
    'isListed(symbol, "reshape squeeze expand_dims")',
    'item.op.endsWith("softmax")',
    "LAYER.test(node.op)",
    "const layer = /conv2d|dense|matmul/;",
  ];
  assert.deepEqual(guesses.filter(found), guesses);
  assert.deepEqual(['node.symbol == "nn.batch_norm"', 'name.endsWith(".onnx")'].filter(found), []);
});

test("no source tells an operator's kind from its name", () => {
  const guesses = checked.flatMap(([path, source]) => {
    const found = [...partialMatches(source), ...(/\.tsx?$/.test(path) ? patterns(source) : [])];
    if (!TABLES.some((start) => path.startsWith(start))) found.push(...lists(source));
    return found.map((guess) => `${path}: ${guess.replace(/\s+/g, " ")}`).filter((guess) => !ALLOWED.includes(guess));
  });
  assert.deepEqual(guesses, [], "ask the operator's traits: see docs/adding-an-operator.md");
});

test("every name in a namespace of operators is that of an operator", () => {
  // Two stems that a converter completes, the default name of a tensor, and an operator that is left out.
  const others = new Set(["nn.conv", "onnx.reduce_", "onnx.Constant", "vm.invoke_tvm_op"]);
  const pattern = /(?<=["\s])(?:annotation|dyn|image|nn|onnx|qnn|random|vision|vm)\.[\w.]*\w(?=["\s])/g;
  const unknown = checked
    .filter(([path]) => path.startsWith("core/") && !path.startsWith("core/ops/"))
    .flatMap(([path, source]) =>
      matchesOf(source, /"(?:\\.|[^"\\\n])*"/g)
        .flatMap(([literal]) => literal.match(pattern) ?? [])
        .filter((name) => !known.has(name) && !others.has(name))
        .map((name) => `${path}: ${name}`),
    );
  assert.deepEqual(unknown, []);
});

/** The names that are no operator's, or that stand twice. */
const strays = (listed) => listed.filter((name, i) => !known.has(name) || listed.indexOf(name) !== i);

test("the rows of lowering definitions name each operator at most once, and no other", () => {
  const listed = checked
    .filter(([path]) => path.startsWith("core/backend/loops/define/"))
    .flatMap(([, source]) => matchesOf(/ kRows\[\] = \{(.*?)\};/s.exec(source)?.[1] ?? "", /\{((?:\s*"[^"]*")+),/g))
    .flatMap(([, cell]) => cell.replace(/"\s*"/g, "").match(/[\w.]+/g));
  assert.ok(listed.length > 150);
  assert.deepEqual(strays(listed), []);
});

test("the table of Python forms names each operator at most once, and no other", () => {
  const [, table] = /R"\((.*)\)"/s.exec(sources.get("core/export/source/python_forms.h"));
  const listed = table
    .trim()
    .split("\n")
    .flatMap((line) => line.split("|")[0].trim().split(" "));
  assert.ok(listed.length > 100);
  assert.deepEqual(strays(listed), []);
});
