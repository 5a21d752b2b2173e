// What a comparison says, in the library's summary and ranking and in the command's report.
import assert from "node:assert/strict";
import { test } from "node:test";
import { compare, load, SceneComparer, SceneRunner, writeTensors } from "relayscope";
import { relayscope } from "./support/command.mjs";
import { scratchFile } from "./support/files.mjs";
import { floats, program, programText } from "./support/programs.mjs";
import { onnxModel, onnxNode } from "./support/protobuf.mjs";

const pair = (a, b) => floats([2], [a, b]);
const summaryOf = async (...sides) => (await compare(...sides)).summary;

const nodes = [
  onnxNode("Neg", ["x"], ["negated"], { name: "neg" }),
  onnxNode("Abs", ["negated"], ["size"], { name: "abs" }),
  onnxNode("Add", ["size", "size"], ["twice"], { name: "add" }),
];
const onnx = await load(onnxModel({ nodes, inputs: { x: [2] }, outputs: ["size", "twice"] }));
const x = pair(3, 4);
const sound = { negated: pair(-3, -4), size: pair(3, 4), twice: pair(6, 8) };
const trace = await onnx.run({ x });

test("the summary begins with the outputs, and says which were not compared", async () => {
  assert.equal(
    await summaryOf(trace, sound),
    "The 2 outputs are identical. No difference; 3 of 3 layers were compared.",
  );
  // The error is 1 against a norm of 10, and the cosine is 108 / (10 * sqrt(117)).
  assert.equal(
    await summaryOf(trace, { ...sound, twice: pair(6, 9) }),
    "Of 2 outputs, twice differs by up to 1 (SNR 20.0 dB, cosine 0.9985). " +
      "First difference at add (Add): 1 of 2 elements is off by up to 1; 3 of 3 layers were compared.",
  );
  assert.match(
    await summaryOf(trace, { size: pair(3, 4.5), twice: pair(6, Number.NaN) }),
    /^2 of 2 outputs differ; the worst, twice, differs: 1 of 2 elements is NaN or infinite on one side only\. /,
  );
  assert.match(
    await summaryOf(trace, { size: pair(3, 4 + 2 ** -20) }),
    /^The output size agrees to within 9\.54e-7 \(SNR 134\.4 dB\); twice was not compared: only one side has it\. /,
  );
  assert.match(
    await summaryOf(trace, { negated: sound.negated }),
    /^The outputs were not compared: .*\. No difference/,
  );
});

test("the sentence that finds no difference counts the tensors that matched nothing", async () => {
  assert.match(
    await summaryOf(trace, { twice: sound.twice, stray: floats([3], [1, 2, 3]), other: floats([1], [0]) }),
    /No difference; 1 of 3 layers was compared, and 2 of the other side's tensors matched nothing\.$/,
  );
});

test("layers are ranked by their own error, and the worst of several faults is named", async () => {
  const { first, ranking, summary } = await compare(trace, {
    negated: pair(-3, -4.5),
    size: pair(3, 4.5),
    twice: pair(6, 12),
  });
  assert.deepEqual([first, ranking], ["neg", ["add", "neg", "abs"]]);
  assert.match(summary, / Of 2 layers at fault, the largest own error is at add \(Add\), with SNR 11\.1 dB\.$/);
  assert.deepEqual((await compare(trace, sound)).ranking, []);
});

test("a generated input is doubted first, unless the other side shows that it had the same", async () => {
  const generated = await onnx.run({}, { fill: 0 });
  assert.match(await summaryOf(generated, sound), /^The input x was generated, and the other side may have been made/);
  assert.match(await summaryOf(generated, { ...sound, x }), /^The input x was generated, and the other side was made/);
  const same = { x: generated.get("x"), negated: sound.negated };
  const laterFault = { negated: generated.get("negated"), twice: sound.twice };
  for (const other of [same, laterFault, generated.toRecord(["twice"])])
    assert.doesNotMatch(await summaryOf(generated, other), /generated/);
  const again = await onnx.run({ x: generated.get("x") });
  assert.doesNotMatch(await summaryOf(again, sound), /generated/);
  assert.match(await summaryOf(again, sound, { generated: ["x"] }), /^The input x was generated/);
});

test("data that differs and generated weights come first, and a weight that differs is a fault", async () => {
  const model = await program({ w: [1, 2], x: [1, 2] }, ["nn.dense(%x, %w)"]);
  const [w, x, other] = [
    [1, 2],
    [3, 4],
    [5, 6],
  ].map((values) => floats([1, 2], values));
  const ours = await model.run({ w, x });
  assert.match(await summaryOf(ours, await model.run({ w, x: other })), /^The input x is not the same on both sides/);
  assert.match(
    await summaryOf(ours, await model.run({ w: other, x })),
    /^The output differs .*\. First difference at output .*; w is not the same on both sides; /,
  );
  const result = { output: floats([1, 1], [11]) };
  assert.match(await summaryOf(await model.run({ x }, { fill: 0 }), result), /^The weight w was generated, /);
  assert.match(await summaryOf(await model.run({}, { fill: 0 }), result), /^The input x and the weight w were gen/);
});

test("a value that was generated before the passes is still doubted, by the command and for a scene", async (context) => {
  const text = programText({ x: [2] }, ["%0 = negative(%x)", "abs(%0)"]);
  const bytes = writeTensors({ output: pair(3, 4) }, "npz");
  const args = ["compare", "-", scratchFile(context, "saved.npz", bytes), "--fill", "0", "--opt-level", "3", "--quiet"];
  assert.match(relayscope(args, { input: text }).stdout, /^The input x was generated/);
  const reference = { files: [{ name: "saved.npz", size: bytes.length, sha256: "", bytes }], rename: {} };
  const stage = { pass: "FuseOps", occurrence: 1, optLevel: 3, disable: [] };
  const scene = { model: text, files: [], rename: {}, inputs: {}, seed: 0, until: [], edits: [], stage, reference };
  const { summary } = await new SceneComparer().compare(scene, await new SceneRunner().run(scene));
  assert.match(summary, /^The input x was generated/);
});

test("the command says first that a second model could not be given our input", (context) => {
  const [ours, theirs] = [2, 3].map((size) =>
    scratchFile(context, "model.relay", programText({ [`x${size}`]: [size] }, [`sum(%x${size})`])),
  );
  const { status, stdout } = relayscope(["compare", ours, theirs, "--fill", "0", "--quiet"]);
  assert.match(stdout, /^The other side ran on a generated value for x3, not on ours/);
  assert.equal(status, 1);
});

test("the command shows the outputs and the worst layers, and every layer only when asked", (context) => {
  const depth = 40;
  const lines = Array.from({ length: depth }, (_, i) => `%${i} = add(${i === 0 ? "%x" : `%${i - 1}`}, 1f)`);
  const model = scratchFile(context, "chain.relay", programText({ x: [1] }, [...lines, `negative(%${depth - 1})`]));
  // Node 10 adds a quarter too much, and node 30 adds 16 too much.
  const valueAt = (i) => i + 1 + (i >= 10 ? 0.25 : 0) + (i >= 30 ? 16 : 0);
  const saved = Object.fromEntries(lines.map((_, i) => [`%${i}`, floats([1], [valueAt(i)])]));
  const tensors = { ...saved, x: floats([1], [0]), output: floats([1], [-valueAt(depth - 1)]) };
  const args = ["compare", model, scratchFile(context, "saved.npz", writeTensors(tensors, "npz"))];
  const namesIn = (text) => [...text.matchAll(/^(%\d+) +add /gm)].map(([, name]) => name);

  const { status, stdout } = relayscope(args);
  assert.equal(status, 1);
  assert.match(stdout, /^output +verdict .*\noutput +differs +16\.25 /);
  assert.deepEqual([namesIn(stdout).slice(0, 3), namesIn(stdout).length], [["%30", "%10", "%11"], 10]);
  assert.match(stdout, /^%11 +add +differs \(inherited\) /m);
  assert.match(stdout, /^31 more nodes: 21 passing on a fault, 10 in agreement; --all /m);
  assert.match(stdout, /^%10\[0\] is 11 here and 11\.25 in the reference/m);
  assert.match(stdout, /relayscope reproduce --node %10/);
  assert.deepEqual(namesIn(relayscope([...args, "--all"]).stdout), Object.keys(saved));

  const { outputs, missingOutputs, ranking } = JSON.parse(relayscope([...args, "--json"]).stdout);
  assert.deepEqual([outputs[0].maxAbs, missingOutputs, ranking.slice(0, 2)], [16.25, [], ["%30", "%10"]]);
});
