// Inspecting what happens inside functions, branches and loops, and the limits on them.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { load } from "relayscope";
import { failure, floats, program, typeText, valuesOf } from "./support/programs.mjs";

const scalars = (tensors) => tensors.flatMap(valuesOf);

const accumulating = (steps) => `def @main(%x: float32) {
  let %loop = fn (%i: int32, %a: float32) -> float32 {
    %0 = less(%i, ${steps});
    if (%0) {
      %1 = add(%a, %x);
      %2 = add(%i, 1);
      %loop(%2, %1)
    } else {
      %a
    }
  };
  %3 = %loop(0, %x);
  negative(%3)
}`;

const fused = `def @main(%x: ${typeText([2])}, %y: ${typeText([2])}) {
  %2 = fn (%p0: ${typeText([2])}, Primitive=1) {
    %0 = abs(%p0);
    multiply(%0, 3f)
  };
  %3 = %2(%x);
  %4 = fn (%p1: ${typeText([2])}, %p2: ${typeText([2])}, Primitive=1) {
    %1 = add(%p1, %p2);
    negative(%1)
  };
  %4(%3, %y)
}`;

describe("a loop", () => {
  it("gives its last values, and their history", async () => {
    const trace = await (await load(accumulating(3))).run({ x: 2 });
    assert.deepEqual(scalars([trace.get("%1"), trace.get("%3")]), [8, 8]);
    assert.deepEqual(scalars(trace.history("%1")), [4, 6, 8]);
    assert.deepEqual(scalars(trace.history("%i")), [0, 1, 2, 3]);
    assert.deepEqual(scalars(trace.history("call@7")), [8, 8, 8]);
    assert.deepEqual(scalars(trace.history("%3")), [8]);
    assert.throws(() => trace.get("%loop"), failure("argument", "function"));
  });

  it("runs 100,000 times, and says that the history is cut", async () => {
    const trace = await (await load(accumulating(100000))).run({ x: 1 });
    assert.deepEqual(scalars([trace.outputs[0], trace.get("%2")]), [-100001, 100000]);
    assert.equal(trace.history("%2").length, 1000);
    assert.match(trace.warnings.join(), /%2 took 100000 values.*first 1000/);
  });

  it("says which nodes it never came to", async () => {
    const trace = await (await load(accumulating(0))).run({ x: 2 });
    assert.ok(trace.executed.includes("%0") && !trace.executed.includes("%1") && !trace.names.includes("%1"));
    assert.throws(() => trace.get("%1"), failure("missing-value", "never evaluated"));
  });

  it("that never ends is refused, as is endless recursion", async () => {
    const endless = (body) => load(`def @f(%a: float32) -> float32 { ${body} }\ndef @main() { @f(1f) }`);
    await assert.rejects((await endless("@f(%a)")).run(), failure("limit", "never ends"));
    const away = await endless("if (greater(%a, 0f)) { @f(add(%a, 1f)) } else { %a }");
    await assert.rejects(away.run(), failure("limit", "1000000 calls without a counter"));
    await assert.rejects((await endless("abs(@f(%a))")).run(), failure("limit", "nested"));
  });

  it("that never ends is refused before its tensors take minutes or all the memory", async () => {
    const endless = async (side, body) => {
      const type = typeText([side, side]);
      const model = await load(`type List[A] { Cons(A, List[A]), Nil, }
        def @f(%a: ${type}, %list: List[${type}]) -> ${type} { ${body} }
        def @main(%x: ${type}) { @f(%x, Nil) }`);
      return model.run({}, { fill: 1, keep: [] });
    };
    await assert.rejects(endless(256, "@f(negative(%a), %list)"), failure("limit", "never ends"));
    await assert.rejects(endless(1024, "abs(@f(negative(%a), %list))"), failure("limit", "piled up"));
    await assert.rejects(endless(1024, "@f(negative(%a), Cons(%a, %list))"), failure("limit", "never ends"));
  });

  it("is refused once all that decides it repeats, and not before", async () => {
    const model = await load(`def @f(%a: int32, %b: int32, %rounds: int32, %goal: int32) -> int32 {
        if (equal(%a, %goal)) { %rounds } else { @f(divide(%b, 50), mod(add(%b, 1), 500), add(%rounds, 1), %goal) }
      }
      def @main(%goal: int32) { @f(0, 0, 0, %goal) }`);
    assert.deepEqual(scalars((await model.run({ goal: 9 })).outputs), [451]);
    await assert.rejects(model.run({ goal: 10 }), failure("limit", "never ends", "round 1012 as in round 512"));
  });

  it("that a reference ends is not taken to repeat", async () => {
    const lines = [
      "let %r = ref(0)",
      `let %f = fn () -> int32 {
        let %n = ref_read(%r);
        let %u = ref_write(%r, add(%n, 1));
        if (less(%n, 100)) { %f() } else { %n }
      }`,
      "%f()",
    ];
    assert.deepEqual(scalars((await (await program({}, lines)).run()).outputs), [100]);
  });

  it("with a counter may make any number of calls, and can be cancelled", async () => {
    const model = await load(`def @down(%n: int32) -> int32 { if (equal(%n, 0)) { 7 } else { @down(subtract(%n, 1)) } }
      def @main(%n: int32) { @down(%n) }`);
    assert.deepEqual(scalars((await model.run({ n: 1_000_100 }, { keep: [] })).outputs), [7]);
    const controller = new AbortController();
    const running = model.run({ n: 900_000_000 }, { signal: controller.signal, onProgress: () => controller.abort() });
    await assert.rejects(running, failure("cancelled"));
  });
});

describe("a fused function", () => {
  it("has inner nodes to read, stop at and set", async () => {
    const model = await load(fused);
    const x = [1, -2];
    assert.deepEqual(
      ["%0", "%1", "%3"].map((name) => model.nodes[model.indexOf(name)].parent),
      ["%2", "%4", null],
    );
    assert.deepEqual(scalars([(await model.run({ x, y: [1, 1] })).get("%1")]), [4, 7]);
    const half = await model.run({ x }, { until: "%0" });
    assert.deepEqual(scalars(half.outputs), [1, 2]);
    assert.ok(!half.executed.includes("%1"));
    assert.deepEqual(scalars((await model.run({ x, y: [1, 1] }, { set: { "%0": [0, 10] } })).outputs), [-1, -31]);
  });

  it("is timed under the kernel that did its work", async () => {
    const model = await load(`def @f(%a: ${typeText([4, 4])}) { nn.relu(nn.dense(%a, %a, units=4)) }
      def @main(%x: ${typeText([4, 4])}) { @f(%x) }`);
    assert.match((await model.run({}, { fill: 1 })).timings[0].kernel, /^xnnpack/);
  });

  it("is checked against the part of its signature that is tensors", async () => {
    const model = await load(`def @f(%a: ${typeText(["?"])}) -> (${typeText([64])}, ref(int32)) { (exp(%a), ref(1)) }
      def @main(%x: ${typeText([2])}) { %0 = @f(%x); negative(abs(%0.0)) }`);
    await assert.rejects(model.run({ x: [1, 2] }), failure("type", "(64)", "(2)"));
  });

  it("is checked against its signature", async () => {
    const text = `def @f(%a: ${typeText(["?"])}) -> ${typeText([3])} { exp(%a) }
      def @main(%x: ${typeText([2])}) { abs(@f(%x)) }`;
    await assert.rejects((await load(text)).run({ x: [1, 2] }), failure("type", "(3)", "(2)"));
    await assert.rejects(load(text.replace("@f(%x)", "@f(%x, %x)")), failure("type", "@f takes 1 argument"));
  });
});

describe("effects and data", () => {
  it("writes to a reference happen though nothing uses them", async () => {
    const lines = [
      "let %r = ref(%x)",
      "let %before = ref_read(%r)",
      "let %u = ref_write(%r, 5f)",
      "(%before, ref_read(%r))",
    ];
    const trace = await (await program({ x: "float32" }, lines)).run({ x: 1 }, { keep: [] });
    assert.deepEqual(scalars(trace.outputs), [1, 5]);
  });

  it("a list of 100,000 cells is built, folded without tail calls, and freed", async () => {
    const model = await load(`type List[A] { Cons(A, List[A]), Nil, }
      def @range(%n: int32, %list: List[int32]) -> List[int32] {
        if (equal(%n, 0)) { %list } else { @range(subtract(%n, 1), Cons(%n, %list)) }
      }
      def @length[A](%cells: List[A]) -> int32 {
        match (%cells) { Cons(_, %rest) => { add(@length(%rest), 1) }, Nil => { 0 }, }
      }
      def @main(%count: int32) { %0 = @range(%count, Nil); @length(%0) }`);
    assert.deepEqual(scalars((await model.run({ count: 3 })).get("%0")), [1, 2, 3]);
    const trace = await model.run({ count: 100000 });
    assert.deepEqual(scalars(trace.outputs), [100000]);
    trace.dispose();
  });

  it("a shape may depend on the data, and differ from run to run", async () => {
    const model = await program({ x: ["?"] }, ["%0 = argwhere(%x)", 'nn.relu(cast(%0, dtype="float32"))']);
    assert.deepEqual((await model.run({ x: [0, 3, 4] })).outputs[0], floats([2, 1], [1, 2]));
    assert.deepEqual((await model.run({ x: [0, 0, 0] })).outputs[0], floats([0, 1], []));
  });
});

describe("a chain of 100,000", () => {
  const length = 100000;
  const chains = {
    nodes: (i) => `%${i} = add(${i ? `%${i - 1}` : "%x"}, 1f)`,
    lets: (i) => `let %a${i} = add(${i ? `%a${i - 1}` : "%x"}, 1f)`,
  };
  for (const [kind, line] of Object.entries(chains)) {
    it(`${kind} loads, runs, prints and frees`, async () => {
      const prefix = kind === "lets" ? "%a" : "%";
      const lines = Array.from({ length }, (_, i) => line(i));
      const model = await program({ x: [2] }, [...lines, `negative(${prefix}${length - 1})`]);
      const trace = await model.run({ x: [0, 1] }, { memory: 0 });
      assert.deepEqual(scalars([trace.outputs[0], trace.get(`${prefix}89999`)]), [-100000, -100001, 90000, 90001]);
      assert.ok(model.toText({ types: false }).includes(`add(${prefix}99998, 1f)`));
      model.dispose();
      trace.dispose();
    });
  }
});
