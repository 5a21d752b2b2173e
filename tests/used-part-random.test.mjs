// Seeded random scenes: what is shared of each runs and compares as the scene does, and holds no value that it does not use.
import assert from "node:assert/strict";
import { test } from "node:test";
import * as library from "relayscope";
import { chooser } from "./support/random-networks.mjs";
import { bytesIn } from "./support/secrets.mjs";

const { SceneComparer, SceneRunner, writeTensor, writeTensors } = library;
await library.init({ threads: 1 });

const SHAPES = { x: [1, 2], w: [2, 2], v: [2, 2], b: [2] };
const PARAMETERS = Object.keys(SHAPES);
const model = `def @main(${PARAMETERS.map((name) => `%${name}: Tensor[(${SHAPES[name]}), float32]`)}) {
  %0 = nn.dense(%x, %w);
  %1 = nn.dense(%0, %v);
  %2 = negative(%b);
  add(%1, %2)
}
`;
const template = '<script type="text/plain" id="relayscope-scene"></script>';

const contents = new Map();
const read = async ({ sha256 }) => contents.get(sha256);

class Maker {
  /** The first element of each tensor, which no other has. */
  marks = [];

  constructor(seed) {
    Object.assign(this, chooser(Math.imul(seed, 0x9e3779b1)));
  }

  below = (count) => this.between(0, count - 1);
  some = (most, make) => Array.from({ length: this.below(most + 1) }, make);

  tensor(shape) {
    this.marks.push(Math.fround(1001.3125 + this.marks.length));
    return { dtype: "float32", shape, data: new Float32Array(shape.reduce((a, b) => a * b)).fill(this.marks.at(-1)) };
  }

  /** It mostly fits. */
  tensorFor = (key) => this.tensor((this.below(8) > 0 && SHAPES[key]) || this.pick([1, 2], [2, 2], [2], [3]));

  async file(keys, more) {
    const ending = this.pick("npy", "npy", "npz", "npz", "params", "safetensors", "json", "csv");
    const stem = this.pick(...keys, "data");
    const names = Array.from({ length: this.between(1, 4) }, () => this.pick(...keys));
    const tensors = Object.fromEntries(names.map((key) => [key, this.tensorFor(key)]));
    const lists = Object.entries(tensors).map(([key, { data }]) => [key, [...data]]);
    const writers = {
      npy: () => writeTensor(this.tensorFor(stem)),
      csv: () => this.tensorFor(stem).data.join(","),
      json: () => JSON.stringify(Object.fromEntries(lists)),
    };
    const bytes = Buffer.from(writers[ending]?.() ?? writeTensors(tensors, ending));
    const sha256 = await library.sha256Of(bytes);
    contents.set(sha256, bytes);
    return { name: `${this.pick("", "", "folder/")}${stem}.${ending}`, size: bytes.length, sha256, ...more };
  }

  files(most, isOld) {
    const parameter = () => (this.below(6) === 0 ? this.pick(...PARAMETERS) : undefined);
    const keys = [...PARAMETERS, "kernel", "spare", "arr_0", "arr_1"];
    return Promise.all(
      this.some(most, () => this.file(keys, { convert: !isOld || undefined, parameter: parameter() })),
    );
  }

  async reference() {
    const kind = this.pick("none", "none", "plain", "model", "files");
    if (kind === "none") return undefined;
    if (kind === "plain") return { files: [], rename: {} };
    if (kind === "model") return { model, files: await this.files(2), rename: {} };
    const files = await Promise.all(this.some(3, () => this.file(["0", "%1", "output", "x", "w", "result", "spare"])));
    return { files, rename: this.pick({}, { result: "output" }) };
  }

  async scene() {
    const pair = () => [this.pick("kernel", "arr_0", "data", "w", "v"), this.pick(...PARAMETERS, "", "gone")];
    const typed = () => this.pick(...PARAMETERS);
    return {
      model,
      files: await this.files(4, this.below(5) === 0),
      rename: Object.fromEntries(this.some(2, pair)),
      inputs: Object.fromEntries(this.some(2, typed).map((name) => [name, this.tensor(SHAPES[name])])),
      generate: this.some(1, typed),
      seed: 0,
      stage: this.pick(undefined, undefined, { optLevel: 3, disable: [], pass: "FoldConstant", occurrence: 1 }),
      until: [],
      edits: this.some(1, () => ({ kind: "zero", node: "%0", axis: 1, index: 0 })),
      view: {},
      reference: await this.reference(),
    };
  }
}

const orNothing = (error) => (error instanceof library.RelayScopeError ? undefined : Promise.reject(error));

/** Calls `body` with the run and the comparison, if they succeed, and with what they show. */
async function withOutcome(scene, body) {
  const [runner, comparer] = [new SceneRunner(read), new SceneComparer(read)];
  const run = await runner.run(scene).catch(orNothing);
  const comparison = run && scene.reference && (await comparer.compare(scene, run).catch(orNothing));
  const values = run?.model.nodes.map(({ name }) => [name, String(run.trace.get(name).data)]);
  const rows = comparison && [...comparison.rows, ...comparison.parameters];
  await body(
    { run, comparison },
    { values, rows: rows?.map(({ name, verdict, maxAbs }) => `${name} ${verdict} ${maxAbs}`) },
  );
  comparer.dispose();
  runner.dispose();
}

async function check(seed) {
  const maker = new Maker(seed);
  const scene = await maker.scene();
  await withOutcome(scene, async (outcome, shown) => {
    const { scene: used } = await library.usedPart(scene, read, outcome);
    const page = await library.encodePage(template, used, read);
    const named = await library.encodeLink(await library.withCarriedFiles(used, read, () => false));
    for (const [form, shared] of [
      ["page", await library.decodePage(page)],
      ["link by name", await library.decodeLink(named)],
    ])
      await withOutcome(shared, (_, again) => assert.deepEqual(again, shown, `the ${form} of scene ${seed}`));

    if (!outcome.run || scene.reference) return;
    const { model: written, trace } = outcome.run.source ?? outcome.run;
    const taken = PARAMETERS.map((name) => (scene.inputs[name] ?? written.params[name] ?? trace.get(name)).data[0]);
    const bytes = bytesIn(page);
    const isIn = (mark) => bytes.includes(Buffer.from(Float32Array.of(mark).buffer)) || bytes.includes(String(mark));
    assert.deepEqual(
      maker.marks.filter((mark) => isIn(mark) && !taken.includes(mark)),
      [],
      `unused values in scene ${seed}`,
    );
  });
}

test("what is shared of a random scene gives what it gave, and has no unused values", async () => {
  for (let seed = 1; seed <= 200; seed++) await check(seed);
});
