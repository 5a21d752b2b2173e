// Writes the recorded programs as ONNX, and holds onnxruntime to the results that TVM or onnxruntime itself gave.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { listOperators, load } from "relayscope";
import { root } from "./support/files.mjs";
import { runInOnnxruntime } from "./support/onnxruntime.mjs";
import { onnxModel, onnxNode } from "./support/protobuf.mjs";
import { assertMatches, decodeTensor } from "./support/recorded.mjs";
import { decodeModel, namesOf } from "./support/written-onnx.mjs";
import { gapOf } from "./support/written-onnx-gaps.mjs";

const read = (...path) => readFileSync(join(root, ...path), "utf8");
const filesIn = (folder, ending) =>
  readdirSync(join(root, folder))
    .filter((name) => name.endsWith(ending))
    .map((name) => read(folder, name));
const linesOf = (text) => text.trim().split("\n");
const casesIn = (folder) => filesIn(folder, ".jsonl").flatMap((text) => linesOf(text).map((line) => JSON.parse(line)));

const written = filesIn("core/export/onnx/translate", ".cpp")
  .flatMap((source) => [
    ...(/ kRules\[\] = \{(.*?)\n\};/s.exec(source)?.[1] ?? "").matchAll(/\{((?:\s*"[^"]*")+),\s*(?:\[\]|\w+\})/g),
  ])
  .flatMap(([, cell]) => cell.replace(/"\s*"/g, "").match(/[\w.]+/g));

const [, table] = /### Operators that cannot be written\n(.*?)\n##/s.exec(read("docs/writing-onnx.md"));
const unwritten = [...table.matchAll(/^\| (`.*?) \|/gm)].flatMap(([, cell]) => cell.match(/[\w.]+/g));

test("each operator has one rule, or is documented as one that cannot be written", async () => {
  const names = (await listOperators()).map(({ name }) => name);
  assert.deepEqual([...written, ...unwritten].sort(), names.sort(), "see docs/adding-an-operator.md");
});

async function assertAgrees(model, runs, recorded) {
  const bytes = model.toOnnx();
  const feeds = runs.map(({ inputs }) => {
    const given = Object.fromEntries(Object.entries(inputs).map(([name, tensor]) => [name, decodeTensor(tensor)]));
    return Object.fromEntries(Object.entries(model.match(given)).map(([key, name]) => [name, given[key]]));
  });
  const outputs = namesOf(decodeModel(bytes).graph.output);
  for (const [index, results] of (await runInOnnxruntime(bytes, feeds, { optimize: false })).entries()) {
    const expected = Object.values(runs[index].outputs);
    assert.equal(outputs.length, expected.length);
    for (const [i, name] of outputs.entries())
      assertMatches(results[name], decodeTensor(expected[i]), recorded, `output ${i}`);
  }
}

async function check(model, runs, recorded, route) {
  const gap = gapOf(recorded.name, route);
  const lacking = [...new Set(model.nodes.map(({ op }) => op))].filter((op) => unwritten.includes(op));
  try {
    await assertAgrees(model, runs, recorded);
  } catch (error) {
    if (error.code === "operator" && lacking.some((op) => error.message.includes(op))) return;
    if (gap !== undefined && error.message.includes(gap)) return;
    throw error;
  } finally {
    model.dispose();
  }
  assert.equal(gap, undefined, "it agrees now: take it off the list");
}

/** The same program with every extent of its float inputs open. */
function opened(text) {
  const open = (type) => type.replace(/\d+(?=[,)])/g, "?");
  return text
    .replace(/\/\* ty=.*?\*\//g, "")
    .replace(/(def @main\(.*?)( -> .*)? \{\n/, (_, head) => `${head.replace(/\([\d, ]+\), float/g, open)} {\n`);
}

/** A function in place of an ONNX model's own is written in that model's opset. */
async function inOpset(text, version) {
  const nodes = [onnxNode("Relu", ["unread"], ["unused"])];
  const host = await load(onnxModel({ nodes, inputs: { unread: [1] }, outputs: ["unused"], version }));
  const program = await load(text);
  const model = host.withMain(program.main);
  for (const each of [host, program]) each.dispose();
  return model;
}

const ROUTES = {
  "fixed-shapes": (text) => load(text),
  "open-shapes": (text) => load(opened(text)),
  "opset-9": (text) => inOpset(text, 9),
  "opset-21": (text) => inOpset(text, 21),
};

for (const [route, modelOf] of Object.entries(ROUTES)) {
  describe(`Relay's operators, ${route}`, () => {
    for (const recorded of casesIn("tests/cases").filter(({ error }) => !error)) {
      // On open extents TVM's argmax gives another dtype, so this program has no such form.
      if (route === "open-shapes" && recorded.name === "reductions/positions-along-wide-extents") continue;
      test(recorded.name, async () => check(await modelOf(recorded.text), [recorded], recorded, route));
    }
  });
}

describe("imported layers, by way of Relay text", () => {
  for (const recorded of casesIn("tests/fixtures/onnx")) {
    test(recorded.name, async () => {
      const imported = await load(Buffer.from(recorded.model, "base64"));
      const fed = recorded.runs.map(({ inputs }) => Object.keys(inputs));
      // A default that some runs replace would be an initializer and no input.
      const runs = recorded.runs.filter((_, run) => fed[run].every((name) => !Object.hasOwn(imported.params, name)));
      const model = await load(imported.toText(), { params: imported.params });
      imported.dispose();
      await check(model, runs, recorded, "text");
    });
  }
});
