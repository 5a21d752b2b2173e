// A profile's shares count each moment of the run once, however its rows nest.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { load } from "relayscope";
import { succeeds } from "./support/command.mjs";
import { modelPath } from "./support/files.mjs";
import { typeText } from "./support/programs.mjs";
import { onnxGraph, onnxModel, onnxNode } from "./support/protobuf.mjs";
import { decodeTensor } from "./support/recorded.mjs";

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const assertNear = (actual, expected, label) =>
  assert.ok(Math.abs(actual - expected) < 1e-9, `${label}: ${actual} is not ${expected}`);

function checkShares(trace, label) {
  for (const nodes of [false, true]) {
    const { nodes: rows, total } = trace.profile({ nodes });
    assertNear(sum(rows.map(({ share }) => share)), total.ms > 0 ? 1 : 0, label);
    const holders = new Set(rows.map(({ within }) => within));
    for (const { name, op, ms, share } of rows) {
      assert.ok(share >= 0 && share * total.ms <= ms + 1e-9, `${label}: ${name}`);
      // Adding up to 1 by scaling alone would halve these.
      const runsOthers = holders.has(name) || /^(call$|if$|match$|[@%])/.test(op);
      if (!runsOthers) assertNear(share * total.ms, ms, `${label}: ${name}`);
    }
  }
}

async function checkFusedOrNot(source, label, inputs = {}) {
  const model = await load(source);
  checkShares(await model.run(inputs, { fill: 1 }), label);
  checkShares(await model.apply("FuseOps").run(inputs, { fill: 1 }), `${label}, fused`);
}

test("a network's shares add up to 1", () =>
  checkFusedOrNot(readFileSync(modelPath("conv-relu-pool.onnx")), "network"));

test("a function that is called from several places, and from a loop, is counted once", () => {
  const type = typeText([32, 32]);
  const text = `def @square(%a: ${type}) { %0 = nn.dense(%a, %a); tanh(%0) }
    def @twice(%b: ${type}) { %1 = @square(%b); @square(%1) }
    def @main(%x: ${type}) {
      let %loop = fn (%i: int32, %c: ${type}) -> ${type} {
        if (less(%i, 3)) { %loop(add(%i, 1), @twice(%c)) } else { exp(%c) }
      };
      @square(%loop(0, @twice(%x)))
    }`;
  return checkFusedOrNot(text, "functions");
});

test("ONNX functions inside functions, and branches, are counted once", () => {
  const call = (op, input, output) => onnxNode(op, [input], [output], { name: `${output}_layer`, domain: "local" });
  const branch = (op) =>
    onnxGraph({ nodes: [onnxNode(op, ["y"], [op]), call("Inner", op, `${op}2`)], outputs: [`${op}2`] });
  const ends = { inputs: ["a"], outputs: ["c"] };
  const bytes = onnxModel({
    inputs: { x: [32, 32], flag: { dtype: "bool", shape: [] } },
    outputs: ["z"],
    functions: [
      { name: "Inner", ...ends, nodes: [onnxNode("MatMul", ["a", "a"], ["b"]), onnxNode("Tanh", ["b"], ["c"])] },
      { name: "Outer", ...ends, nodes: [call("Inner", "a", "b"), call("Inner", "b", "c")] },
    ],
    nodes: [
      call("Outer", "x", "y"),
      onnxNode("If", ["flag"], ["z"], { then_branch: branch("Exp"), else_branch: branch("Neg") }),
    ],
  });
  return checkFusedOrNot(bytes, "ONNX functions");
});

test("the recorded models with control flow have shares that add up to 1", async () => {
  const lines = readFileSync(new URL("fixtures/onnx/control.jsonl", import.meta.url), "utf8");
  for (const { name, model, runs } of lines.trim().split("\n").map(JSON.parse)) {
    const inputs = Object.entries(runs[0].inputs).map(([key, tensor]) => [key, decodeTensor(tensor)]);
    await checkFusedOrNot(Buffer.from(model, "base64"), name, Object.fromEntries(inputs));
  }
});

test("the command prints shares that add up to 100% after fusion", () => {
  const args = ["run", modelPath("conv-relu-pool.onnx"), "--fill", "0", "--profile", "--opt-level", "3", "--nodes"];
  const shares = [...succeeds(args).stdout.matchAll(/ ([\d.]+)% /g)].map(([, share]) => Number(share));
  assert.equal(shares.pop(), 100);
  assert.ok(Math.abs(sum(shares) - 100) <= 0.05 * shares.length, String(shares));
});
