// The history of a workspace, without a browser.
import assert from "node:assert/strict";
import { test } from "node:test";
import { serialize } from "node:v8";
import fc from "fast-check";
import { importBundled } from "./support/bundle.mjs";

const { History, newScene, stateOf } = await importBundled("web/workspaces/history.ts", "web/logic/scenes.ts");

const stateWith = (parts) => stateOf(newScene(parts));

const name = fc.constantFrom("x", "y", "__proto__", "constructor");
const tensor = fc.float32Array({ maxLength: 3 }).map((data) => ({ dtype: "float32", shape: [data.length], data }));
const recordOf = (value) => fc.array(fc.tuple(name, value), { maxLength: 3 }).map(Object.fromEntries);
const aChange = fc.oneof(
  fc.record({ model: fc.string({ unit: fc.constantFrom("a", "b", "\n", "😀", "😁") }) }, { noNullPrototype: true }),
  ...Object.entries({
    inputs: recordOf(tensor),
    until: fc.array(name, { maxLength: 3 }),
    edits: fc.array(fc.tuple(name, tensor).map(([node, tensor]) => ({ kind: "replace", node, tensor }))),
    reference: recordOf(name).map((rename) => ({ files: [], rename })),
    note: fc.string(),
  }).map(([key, value]) => value.map((one) => ({ [key]: one }))),
);

test("every state can be gone back to from any other, also once it has been stored", () => {
  const move = fc.tuple(aChange, fc.option(fc.nat(), { freq: 2 }));
  const property = fc.property(fc.array(move, { maxLength: 12 }), (moves) => {
    let history = History.from(stateWith());
    const states = new Map([[history.present.id, history.state]]);
    const goTo = (id) => {
      history.goTo(id);
      assert.deepEqual(history.state, states.get(id));
    };
    for (const [change, back] of moves) {
      if (back !== null) goTo([...states.keys()][back % states.size]);
      const state = { ...history.state, ...change };
      history.record(state);
      states.set(history.present.id, state);
      history = new History(...structuredClone([history.state, [...history.steps.values()], history.place.value]));
    }
    for (const id of states.keys()) goTo(id);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("one gesture is one step, until a pause or another gesture", (context) => {
  let now = 0;
  context.mock.method(Date, "now", () => now);
  const history = History.from(stateWith({ model: "a" }));
  const changes = [
    ["ab", "type", 0],
    ["abc", "type", 400],
    ["abcd", "type", 400],
    ["abc", "delete", 0],
    ["ab", "delete", 600],
  ];
  for (const [model, gesture, pause] of changes) {
    now += pause;
    history.record({ ...history.state, model }, gesture);
  }
  const undone = [];
  while (history.previous) {
    history.goTo(history.previous.id);
    undone.push(history.state.model);
  }
  assert.deepEqual(undone, ["abc", "abcd", "a"]);
});

test("a step holds what changed, and not the text or the inputs around it", () => {
  const text = "%0 = add(%x, %x);\n".repeat(50_000);
  const image = { dtype: "float32", shape: [250_000], data: new Float32Array(250_000) };
  const history = History.from(stateWith({ model: text + text, inputs: { image } }));
  const mask = { dtype: "float32", shape: [1], data: Float32Array.of(1) };
  history.record({ ...history.state, model: `${text}// here\n${text}`, inputs: { image, mask } });
  assert.ok(serialize(history.present).length < 1000);
});
