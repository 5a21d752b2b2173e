// The analyses of a trace with `signal` and `onProgress`.
import assert from "node:assert/strict";
import { before, it } from "node:test";
import { init, load, memoryUsage } from "relayscope";
import { failure, program, typeText } from "./support/programs.mjs";

before(() => init({ threads: 1 }));

const ANALYSES = {
  firstNonFinite: (trace, options) => trace.firstNonFinite(options),
  explainNonFinite: (trace, options) => trace.explainNonFinite(options),
  health: (trace, options) => trace.health(options),
  profile: (trace, options) => trace.profile(options),
  reproducer: (trace, options) => trace.reproducer("%3", options),
};

/** An overflow that a division swallows, which takes several passes to explain. */
async function swallowing() {
  const size = 65536;
  const model = await program({ x: [size] }, [
    "%0 = abs(%x)",
    "%1 = exp(%0)",
    "%2 = sum(%1)",
    "%3 = divide(%0, %2)",
    "negative(%3)",
  ]);
  return model.run({ x: new Float32Array(size).fill(100) }, { keep: [] });
}

for (const [name, analyse] of Object.entries(ANALYSES)) {
  it(`${name} gives the same answer in slices, and reports its progress`, async () => {
    const trace = await swallowing();
    const reports = [];
    const promise = analyse(trace, { onProgress: (progress) => reports.push(progress) });
    assert.ok(promise instanceof Promise);
    assert.deepEqual(await promise, analyse(trace));
    assert.ok(reports.every(({ done, total }, i) => done <= total && (i === 0 || done > reports[i - 1].done)));
    assert.ok(reports.some((report) => report.name === "%1"));
    assert.deepEqual(reports.at(-1), { done: reports.at(-1).total, total: reports.at(-1).total, name: null });
  });

  it(`${name} can be cancelled at any point, and leaves nothing behind`, async () => {
    const trace = await swallowing();
    const points = [];
    const answer = await analyse(trace, { onProgress: ({ done }) => points.push(done) });
    const { used } = memoryUsage();
    await assert.rejects(analyse(trace, { signal: AbortSignal.abort() }), failure("cancelled"));
    for (const point of points.slice(0, -1)) {
      const controller = new AbortController();
      const onProgress = ({ done }) => done === point && controller.abort();
      await assert.rejects(analyse(trace, { signal: controller.signal, onProgress }), failure("cancelled"));
    }
    assert.ok(memoryUsage().used - used < 4096, `${memoryUsage().used - used} bytes are left`);
    assert.deepEqual(analyse(trace), answer);
  });
}

it("a timer can cancel an analysis in the middle of one long loop", async () => {
  const type = typeText([8]);
  const model = await load(`def @loop(%i: int32, %a: ${type}) -> ${type} {
      if (less(%i, 30000)) { @loop(add(%i, 1), sin(%a)) } else { %a }
    }
    def @main(%x: ${type}) { @loop(0, %x) }`);
  const trace = await model.run({}, { fill: 1, keep: [] });
  const controller = new AbortController();
  const onProgress = ({ done }) => assert.equal(done, 0, "the loop was not interrupted");
  setTimeout(() => controller.abort());
  await assert.rejects(trace.health({ signal: controller.signal, onProgress }), failure("cancelled"));
});

it("an analysis outlives the trace's disposal, and its errors are rejections", async () => {
  const trace = await swallowing();
  const { signal } = new AbortController();
  await assert.rejects(trace.reproducer("%x", { signal }), failure("argument", "is given"));
  await assert.rejects(trace.health({ signal, saturation: 2 }), failure("argument", "saturation"));
  await assert.rejects(trace.health({ signal: true }), failure("argument", "AbortSignal"));
  const promise = trace.firstNonFinite({ signal });
  trace.dispose();
  assert.equal(await promise, "%1");
  await assert.rejects(trace.profile({ signal }), failure("disposed"));
});
