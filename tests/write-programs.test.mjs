// Writes whole Relay programs as ONNX: their functions, branches and loops, their names, and what is refused.
import assert from "node:assert/strict";
import { test } from "node:test";
import { load, loadFile } from "relayscope";
import { modelPath } from "./support/files.mjs";
import { runInOnnxruntime } from "./support/onnxruntime.mjs";
import { decodeModel, namesOf, opsOf } from "./support/written-onnx.mjs";

const relay = (text) => load(`#[version = "0.0.5"]\n${text}`);
const floats = (...values) => ({ dtype: "float32", shape: [values.length], data: Float32Array.from(values) });
const scalar = (value) => ({ dtype: "int32", shape: [], data: Int32Array.of(value) });

/** The first output's elements for each record of inputs. */
async function resultsOf(bytes, ...feeds) {
  const [name] = namesOf(decodeModel(bytes).graph.output);
  return (await runInOnnxruntime(bytes, feeds)).map((outputs) => [...outputs[name].data]);
}

test("an if becomes If, whose branches read outer tensors and may only pass one on", async () => {
  const model = await relay(`def @main(%x: Tensor[(2), float32], %n: int32) {
    %0 = negative(%x);
    if (greater(%n, 0)) { multiply(%0, 2f) } else { %0 }
  }`);
  const bytes = model.toOnnx();
  assert.deepEqual(opsOf(bytes).sort(), ["Greater", "If", "Neg"]);
  const feeds = [1, 0].map((n) => ({ x: floats(1, 2), n: scalar(n) }));
  assert.deepEqual(await resultsOf(bytes, ...feeds), [
    [-2, -4],
    [-1, -2],
  ]);
});

test("tail recursion becomes a Loop, which may run no round and may change an extent", async () => {
  const model = await relay(`def @grow(%i: int32, %n: int32, %rows: Tensor[(?), float32]) -> Tensor[(?), float32] {
    %doubled = multiply(%rows, 2f);
    if (greater_equal(%i, %n)) { %doubled } else { @grow(add(%i, 1), %n, concatenate((%rows, %doubled))) }
  }
  def @main(%x: Tensor[(1), float32], %n: int32) { @grow(0, %n, %x) }`);
  const bytes = model.toOnnx();
  assert.ok(opsOf(bytes).includes("Loop"));
  const feeds = [0, 2].map((n) => ({ x: floats(1), n: scalar(n) }));
  assert.deepEqual(await resultsOf(bytes, ...feeds), [[2], [2, 4, 4, 8]]);
});

test("closures, and recursion over a list, are written out", async () => {
  const model = await relay(`type Stack { More(Tensor[(2), float32], Stack), End }
  def @total(%stack: Stack, %f: fn(Tensor[(2), float32]) -> Tensor[(2), float32], %sum: Tensor[(2), float32]) -> Tensor[(2), float32] {
    match (%stack) { More(%top, %rest) => { add(%f(%top), @total(%rest, %f, %sum)) }, End => { %sum } }
  }
  def @main(%x: Tensor[(2), float32], %y: Tensor[(2), float32]) {
    %scale = add(%y, 1f);
    let %scaled = fn (%v: Tensor[(2), float32]) { multiply(%v, %scale) };
    @total(More(%x, More(%y, End)), %scaled, %x)
  }`);
  assert.deepEqual(await resultsOf(model.toOnnx(), { x: floats(1, 2), y: floats(3, 4) }), [[17, 32]]);
});

test("a line's nodes are called after its span, or else its operator and number", async () => {
  const model = await relay(`def @main(%x: Tensor[(1, 4, 4, 2), float32], %w: Tensor[(1, 1, 2, 3), float32]) {
    %0 = nn.conv2d(%x, %w, data_layout="NHWC", kernel_layout="HWIO") /* span=stem:0:0 */;
    %1 = nn.relu(%0);
    tanh(%1)
  }`);
  const { node, initializer } = decodeModel(model.fill(0, { except: "x" }).toOnnx()).graph;
  assert.deepEqual(namesOf(node).slice(0, -1), ["stem/Transpose", "stem/Transpose_1", "stem/Conv", "stem", "relu_1"]);
  assert.deepEqual(
    initializer.map(({ name, dims }) => [name, dims]),
    [["w", [1, 1, 2, 3]]],
  );
});

test("layers that a pass has fused keep their names", async () => {
  const model = await loadFile(modelPath("conv-relu-pool.onnx"));
  const names = namesOf(decodeModel(model.apply("FuseOps").toOnnx()).graph.node);
  assert.deepEqual(
    names.filter((name) => namesOf(model.layers).includes(name)),
    namesOf(model.layers),
  );
});

test("one error names every layer that cannot be written, and not those that only follow one", async () => {
  const model = await relay(`def @main(%x: Tensor[(2), float32], %n: int32) {
    %0 = reinterpret(%x, dtype="int32");
    %1 = cast(%0, dtype="float32");
    %2 = nn.unheard_of(%1);
    %3 = if (greater(%n, 0)) { nn.relu(%2) } else { %x };
    %4 = reinterpret(%1, dtype="uint32");
    (%3, %4)
  }`);
  const message = "these cannot be written as ONNX: nn.unheard_of at %2; reinterpret to or from floats at %0, %4";
  assert.throws(() => model.toOnnx(), { code: "operator", message });
});

test("recursion without end is refused at once, even if it forks", async () => {
  const model = await relay(`def @fork(%n: int32) -> int32 {
    if (less(%n, 2)) { %n } else { add(@fork(subtract(%n, 1)), @fork(subtract(%n, 2))) }
  }
  def @main(%n: int32) { @fork(%n) }`);
  assert.throws(() => model.toOnnx(), { code: "operator", message: /@fork .*recursion is no plain loop/ });
});

test("a long chain inside a function is written without recursion", async () => {
  const lines = Array.from({ length: 20_000 }, (_, i) => `%${i + 1} = negative(%${i});`).join("\n");
  const model = await relay(`def @chain(%v: float32) { %0 = abs(%v);\n${lines}\nabs(%20000) }
  def @main(%x: float32) { @chain(%x) }`);
  assert.equal(opsOf(model.toOnnx()).length, 20_002);
});
