// Telling from onnxruntime's log which nodes ran on the GPU. The lines have the form that onnxruntime-web 1.31 prints.
import assert from "node:assert/strict";
import { test } from "node:test";
import { load } from "relayscope";
import { importBundled } from "./support/bundle.mjs";
import { onnxGraph, onnxModel, onnxNode } from "./support/protobuf.mjs";

const { devicesOf, placementIn, tagNodes, withoutTags } = await importBundled(
  "web/onnxruntime/placement.ts",
  "web/onnxruntime/tagging.ts",
);

const GPU = "WebGpuExecutionProvider";
const CPU = "CPUExecutionProvider";
const tag = (index) => `relayscope~${index}~`;
const allOn = (provider) => [` All nodes placed on [${provider}]. Number of nodes: 3`];
const placed = (provider, ...kernels) => [
  ` Node(s) placed on [${provider}]. Number of nodes: ${kernels.length}`,
  ...kernels.map(([op, name]) => `  ${op} (${name})`),
];

function devices(nodes, lines) {
  const prefix = "2027-01-01 06:38:54.273598 [V:onnxruntime:, session_state.cc:1586 VerifyEachNodeIsAssignedToAnEp] ";
  const placements = ["Node placements", ...lines].map((line) => placementIn(prefix + line));
  return devicesOf(tagNodes(onnxModel({ nodes, outputs: [] })).nodes, ["x"], placements);
}

const chain = (...ops) => ops.map((op, i) => onnxNode(op, [i === 0 ? "x" : "abcde"[i - 1]], ["abcde"[i]]));

test("tags change only the names, and a message gets the names back", async () => {
  const weights = { w: { shape: [200], data: Array.from({ length: 200 }, (_, i) => i) } };
  const nodes = [
    onnxNode("Add", ["x", "w"], ["a"], { name: "süm" }),
    onnxNode("LeakyRelu", ["a"], ["y"], { alpha: 0.5 }),
  ];
  const { tagged, nodes: read } = tagNodes(onnxModel({ nodes, weights, inputs: { x: [1] }, outputs: ["y"] }));
  const model = await load(tagged);
  assert.deepEqual(
    model.layers.map(({ name }) => name),
    [tag(0), tag(1)],
  );
  const [{ data }] = (await model.run({ x: [-2] })).outputs;
  assert.deepEqual([data[0], data[199]], [-1, 197]);
  assert.equal(withoutTags(`${tag(0)} and ${tag(1)}_token_1`, read), "süm and y_token_1");
});

test("a session that is all on one device has what may be folded on neither", () => {
  const nodes = [
    ...chain("Relu", "Shape", "Cast"),
    onnxNode("Exp", ["w"], ["e"]),
    onnxNode("CastLike", ["w", "x"], ["f"]),
  ];
  assert.deepEqual(devices(nodes, allOn(GPU)), { a: "webgpu" });
  assert.deepEqual(Object.values(devices(nodes, allOn(CPU))), Array(5).fill("cpu"));
});

test("a renamed or expanded node is on the GPU, unless it may be inside a kernel on the CPU", () => {
  const nodes = chain("Mish", "Conv", "BatchNormalization", "Softsign", "Mul");
  const gpu = placed(GPU, ["Softplus", ""], ["Conv", `${tag(1)}_token_1`], ["Transpose", "Transpose"]);
  assert.deepEqual(devices(nodes, [...gpu, ...placed(CPU, ["Softsign", tag(3)])]), {
    a: "webgpu",
    b: "webgpu",
    d: "cpu",
  });
  assert.deepEqual(devices(nodes, [...gpu, ...placed(CPU, ["Gelu", "Gelu"])]), { b: "webgpu" });
  assert.deepEqual(devices(nodes, [...gpu, ...placed(CPU, ["Gemm", `${tag(3)}/Fusion`])]), { b: "webgpu", d: "cpu" });
});

test("a branch on the GPU is not checked if its body may be on the CPU", () => {
  const body = onnxGraph({ nodes: [onnxNode("Softsign", ["x"], ["inner"])], outputs: ["inner"] });
  const nodes = [onnxNode("If", ["x"], ["y"], { then_branch: body, else_branch: body })];
  assert.deepEqual(devices(nodes, [...placed(GPU, ["If", tag(0)]), ...placed(CPU, ["Softsign", ""])]), {});
});

test("a log that is missing or cut short places nothing", () => {
  const nodes = chain("Relu", "Softsign");
  assert.deepEqual(devices(nodes, []), {});
  assert.deepEqual(devices(nodes, [...placed(GPU, ["Relu", tag(0)]), placed(CPU, ["Softsign", tag(1)])[0]]), {});
});
