// Running a scene: its files, its inputs and its edits.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { before, it } from "node:test";
import { init, memoryUsage, SceneRunner, writeTensor, writeTensors } from "relayscope";
import { failure, floats, programText, valuesOf } from "./support/programs.mjs";

before(() => init({ threads: 1 }));

const fileOf = (name, bytes) => ({
  name,
  bytes,
  size: bytes.length,
  sha256: createHash("sha256").update(bytes).digest("hex"),
});
const square = (...values) => floats([2, 2], values);

function sceneWith(changes) {
  const model = programText({ x: [2, 2], v_w: [2, 2] }, ["%0 = multiply(%x, %v_w)", "%1 = transpose(%0)", "sum(%1)"]);
  const files = [
    fileOf("image.npy", writeTensor(square(1, 2, 3, 4))),
    fileOf("weights.npz", writeTensors({ _w: square(1, 10, 100, 1000) }, "npz")),
  ];
  return { model, files, rename: {}, inputs: {}, seed: 0, until: [], edits: [], view: {}, ...changes };
}

it("binds named tensors, and an array to the one input left", async () => {
  const { trace, bindings, original } = await new SceneRunner().run(sceneWith({}));
  assert.deepEqual(valuesOf(trace.outputs[0]), [4321]);
  assert.deepEqual(
    bindings.map(({ file, key, parameter }) => `${file} ${key} ${parameter}`),
    ["weights.npz _w v_w", "image.npy x x"],
  );
  assert.equal(original, undefined);
});

it("reports a file that binds nothing, until its keys are mapped", async () => {
  const { bytes, ...elsewhere } = fileOf("built.params", writeTensors({ p0: square(2, 2, 2, 2) }, "params"));
  const runner = new SceneRunner(async () => bytes);
  const scene = sceneWith({ files: [elsewhere], inputs: { x: square(1, 2, 3, 4) } });
  const { trace, problems, unused } = await runner.run(scene);
  assert.match(problems[0].message, /relay\.build/);
  assert.deepEqual([unused.map(({ key }) => key), trace.generated], [["p0"], ["v_w"]]);
  assert.deepEqual(valuesOf((await runner.run({ ...scene, rename: { p0: "v_w" } })).trace.outputs[0]), [20]);
});

it("applies edits from upstream down, and frees what it made", async () => {
  const { models, traces } = memoryUsage();
  const runner = new SceneRunner();
  const edits = [
    { kind: "zero", node: "%1", axis: 1, index: 0 },
    { kind: "replace", node: "x", tensor: square(5, 6, 7, 8) },
    { kind: "zero", node: "%7", axis: 0, index: 0 },
  ];
  const { trace, original, warnings } = await runner.run(sceneWith({ edits }));
  assert.deepEqual([trace.outputs[0], original.outputs[0]].flatMap(valuesOf), [8700, 4321]);
  assert.match(warnings.join(), /edit of %7 was left out/);
  await assert.rejects(
    runner.run(sceneWith({ edits: [{ ...edits[0], index: 2 }] })),
    failure("argument", "%1", "position 2"),
  );
  assert.deepEqual(valuesOf(trace.get("%1")), [0, 700, 0, 8000]);
  runner.dispose();
  assert.deepEqual([memoryUsage().models, memoryUsage().traces], [models, traces]);
});

it("keeps what lies before an edit, and follows an edit into another branch", async () => {
  const model = `def @main(%x: Tensor[(2), float32]) {
  %0 = multiply(%x, 0f);
  %1 = exp(%0);
  %2 = add(%1, %1);
  %3 = sum(%2);
  %4 = greater(%3, 1.5f);
  if (%4) { %3 } else { %5 = negative(%3); add(%5, 5f) }
}`;
  const edits = [
    { kind: "replace", node: "%0", tensor: floats([2], [0, -Infinity]) },
    { kind: "zero", node: "%2", axis: 0, index: 1 },
  ];
  const runner = new SceneRunner();
  for (const until of [[], ["%3"]]) {
    const { trace } = await runner.run(sceneWith({ model, files: [], edits, until }));
    assert.deepEqual([valuesOf(trace.get("%1")), trace.generated], [[1, 0], ["x"]]);
  }
  const { trace } = await runner.run(sceneWith({ model, files: [], edits: [edits[0], { ...edits[1], index: 0 }] }));
  assert.deepEqual([valuesOf(trace.get("%5")), valuesOf(trace.outputs[0])], [[-0], [5]]);
  runner.dispose();
});
