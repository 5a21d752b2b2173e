// Every pass keeps the results of random programs, and tells the truth about which values its nodes hold.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { listPasses, load } from "relayscope";
import { chooser } from "./support/random-networks.mjs";
import { INPUTS, randomProgram } from "./support/random-programs.mjs";
import { assertMatches } from "./support/recorded.mjs";

const ROUNDS = Number(process.env.RELAYSCOPE_ROUNDS ?? 60);
const CLOSE = { tolerance: 1e-3, slack: 0 };
const VARIANTS = [
  ["FuseOps", { fuse_opt_level: 0 }],
  ["FuseOps", { max_depth: 3 }],
  ["DeadCodeElimination", { inline_once: true }],
];

function assertSameValue(actual, expected, label) {
  const [found, wanted] = [[actual].flat(Infinity), [expected].flat(Infinity)];
  assert.equal(found.length, wanted.length, label);
  for (const [index, tensor] of wanted.entries()) assertMatches(found[index], tensor, CLOSE, label);
}

/** The nodes that were evaluated just once. One in a function may be evaluated more or less often after a pass. */
const evaluatedOnce = (trace) => new Set(trace.names.filter((name) => trace.history(name).length === 1));

/** Calls `check(model, assertKept)` for each seed. `assertKept` runs a derived model, and disposes of it. */
async function forPrograms(check) {
  for (let seed = 1; seed <= ROUNDS; seed++) {
    const text = randomProgram(Math.imul(seed, 0x9e3779b1) >>> 0);
    const loaded = await load(text);
    const model = loaded.fill(seed, { except: INPUTS });
    const run = (each, kernels) => each.run({ flag: seed % 2 === 0 ? [1] : [0] }, { fill: seed, kernels });
    const expected = await run(model, "reference");
    const known = evaluatedOnce(expected);
    const assertKept = async (derived, label) => {
      const trace = await run(derived, "fast");
      assertSameValue(trace.outputs, expected.outputs, `${label}: the result`);
      for (const name of evaluatedOnce(trace)) {
        const held = derived.sourcesOf(name).filter((source) => source.holdsValue);
        for (const source of new Set([name, ...held.map((each) => each.name)])) {
          // A name such as add#7 is only a position, in one model.
          if (source === name && name.includes("#")) continue;
          if (known.has(source))
            assertSameValue(trace.get(name), expected.get(source), `${label}: ${name} as ${source}`);
        }
      }
      trace.dispose();
      derived.dispose();
    };
    try {
      await check(model, assertKept);
    } catch (error) {
      assert.fail(`${error.message}\nfor seed ${seed}:\n${text}`);
    }
    for (const each of [loaded, model, expected]) each.dispose();
  }
}

function assertAllTriggered(changes, least) {
  const idle = [...changes].filter(([, count]) => count < least);
  assert.deepEqual(idle, [], "these changed too few of the programs");
}

describe("random programs", () => {
  it("keep their values through each pass", async () => {
    const passes = [...(await listPasses()).map(({ name }) => [name, {}]), ...VARIANTS];
    const changes = new Map(passes.map((pass) => [pass, 0]));
    await forPrograms(async (model, assertKept) => {
      for (const pass of passes) {
        const after = model.apply(...pass);
        if (!after.equals(model)) changes.set(pass, changes.get(pass) + 1);
        const reread = await load(after.toText());
        assert.ok(reread.equals(after), `${pass[0]} gives a program that does not read back`);
        reread.dispose();
        await assertKept(after, JSON.stringify(pass));
      }
    });
    assertAllTriggered(changes, ROUNDS / 12);
  });

  for (const optLevel of [0, 1, 2, 3]) {
    it(`keep their values through the pipeline at level ${optLevel}`, async () => {
      const changes = new Map();
      await forPrograms(async (model, assertKept) => {
        const stages = model.pipeline({ optLevel });
        for (const { pass, changed } of stages.slice(1)) changes.set(pass, (changes.get(pass) ?? 0) + changed);
        await assertKept(stages.pop().model, "the last stage");
        for (const stage of stages) stage.model.dispose();
      });
      assertAllTriggered(changes, ROUNDS / 12);
    });
  }

  it("keep their values through one pass after another", async () => {
    const names = (await listPasses()).map(({ name }) => name);
    let turn = 0;
    await forPrograms(async (model, assertKept) => {
      const { pick } = chooser(Math.imul(++turn, 0x85ebca6b) >>> 0);
      const order = Array.from({ length: 5 }, () => pick(...names));
      const models = [model];
      for (const name of order) models.push(models.at(-1).apply(name));
      await assertKept(models.pop(), order.join(", "));
      for (const each of models.slice(1)) each.dispose();
    });
  });
});
