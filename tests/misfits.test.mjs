// A scene whose file holds a tensor that names a parameter and does not fit it.
import assert from "node:assert/strict";
import { before, test } from "node:test";
import {
  decodeLink,
  encodeLink,
  init,
  SceneComparer,
  SceneRunner,
  sha256Of,
  writeTensor,
  writeTensors,
} from "relayscope";
import { failure, floats, programText, valuesOf } from "./support/programs.mjs";

before(() => init({ threads: 1 }));

const vector = (...values) => floats([values.length], values);
const fileOf = async (name, bytes) => ({
  name,
  bytes,
  size: bytes.length,
  sha256: await sha256Of(bytes),
  convert: true,
});
const archive = (tensors) => fileOf("w.npz", writeTensors(tensors, "npz"));
const model = programText({ x: [2], w: [2], b: [2] }, ["%0 = multiply(%x, %w)", "add(%0, %b)"]);
const blank = { model, files: [], rename: {}, inputs: { x: vector(1, 2) }, seed: 0, until: [], edits: [], view: {} };
const [w, long] = [vector(2, 3), vector(1, 2, 3)];

test("the others bind, and only what does not depend on it is run", async () => {
  const ways = [
    [await archive({ w, b: long })],
    [await archive({ w, b: { dtype: "uint8", shape: [2], data: [1, 2] } })],
    [await archive({ w, b: { dtype: "float64", shape: [2], data: [1, 1e300] } })],
    [await fileOf("w.json", Buffer.from('{"w": [2, 3], "b": [1, 2, 3]}'))],
    [await fileOf("w.npy", writeTensor(w)), await fileOf("b.npy", writeTensor(long))],
  ];
  for (const files of ways) {
    const runner = new SceneRunner();
    await assert.rejects(
      runner.run({ ...blank, files }),
      failure("missing-value", "b has no value", files.at(-1).name),
    );
    const { trace, misfits, unfinished } = await runner.run({ ...blank, files }, { partly: true });
    assert.deepEqual([trace.names, trace.generated, valuesOf(trace.get("%0"))], [["%0"], [], [2, 6]]);
    assert.deepEqual([misfits.map(({ parameter }) => parameter), unfinished.code], [["b"], "missing-value"]);
  }
});

test("it is not generated for a later stage, a branch or a function either", async () => {
  const files = [await archive({ w, b: long })];
  const header = model.slice(0, model.indexOf("{"));
  const scenes = [
    { stage: { optLevel: 3, disable: [], pass: "SimplifyInference", occurrence: 1 } },
    { model: `${header}{ %0 = multiply(%x, %w); if (greater(sum(%0), 0f)) { add(%0, %b) } else { %0 } }` },
    { model: `${header}{ %0 = multiply(%x, %w); let %f = fn (%y: Tensor[(2), float32]) { add(%y, %b) }; %f(%0) }` },
  ];
  for (const changes of scenes) {
    const scene = { ...blank, files, ...changes };
    await assert.rejects(new SceneRunner().run(scene), failure("missing-value", "b has no value"));
    const { trace, source, unfinished } = await new SceneRunner().run(scene, { partly: true });
    assert.deepEqual([trace.generated, source?.trace.generated ?? [], unfinished.code], [[], [], "missing-value"]);
  }
  const returning = { ...blank, files, model: `${header}{ if (greater(sum(%x), 0f)) { %b } else { %w } }` };
  for (const stage of [undefined, scenes[0].stage])
    await assert.rejects(new SceneRunner().run({ ...returning, stage }), failure("missing-value", "b has no value"));
});

test("a value, a mapping, a stop before it or the choice to generate it lets the run go on", async () => {
  const scene = { ...blank, files: [await archive({ w, b: long, bias: vector(10, 20) })] };
  const run = (changes) => new SceneRunner().run({ ...scene, ...changes });
  assert.deepEqual(valuesOf((await run({ rename: { bias: "b" } })).trace.outputs[0]), [12, 26]);
  assert.deepEqual(valuesOf((await run({ inputs: { ...blank.inputs, b: w } })).trace.outputs[0]), [4, 9]);
  assert.match((await run({ until: ["%0"] })).warnings.join(), /"b" in w\.npz is not used/);
  const shared = await decodeLink(await encodeLink({ ...scene, generate: ["b"] }));
  assert.deepEqual((await run(shared)).trace.generated, ["b"]);
});

test("a second model does not take the first one's value in its place", async () => {
  const reference = { model, files: [await archive({ w, b: long })], rename: {} };
  const scene = { ...blank, files: [await archive({ w, b: w })], reference };
  const run = await new SceneRunner().run(scene);
  await assert.rejects(new SceneComparer().compare(scene, run), failure("binding", "second model", '"b"'));
});
