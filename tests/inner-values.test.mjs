// What functions, branches and loops keep counts against the budget, and what does not fit is computed again.
import assert from "node:assert/strict";
import { before, describe, it } from "node:test";
import { compare, init, load, memoryUsage } from "relayscope";
import { typeText } from "./support/programs.mjs";

const MB = 2 ** 20;

before(() => init({ threads: 1 }));

describe("100 MB of tensors under a budget of 10 MB", () => {
  const side = 512;
  const type = typeText([side, side]);
  const x = new Float32Array(side * side);
  /** `%v{k}` is `from` + k + 1. The reversals keep the additions from fusing. */
  const chain = (from) =>
    Array.from({ length: 100 }, (_, k) => `let %v${k} = add(reverse(${k ? `%v${k - 1}` : from}, axis=0), 1f);`).join(
      "\n",
    );
  const calls = (callee) =>
    Array.from({ length: 100 }, (_, k) => `let %v${k} = ${callee(k)}(${k ? `%v${k - 1}` : "%x"});`).join("\n");
  const main = (body) => `def @main(%x: ${type}) { ${body} }`;
  // Each has the program, and what its last round adds to every value.
  const cases = {
    "fused functions": [
      main(`${calls((k) => `(fn (%p${k}: ${type}, Primitive=1) { add(%p${k}, 1f) })`)} max(%v99)`),
      0,
    ],
    "calls of one function": [`def @f(%a: ${type}) { add(%a, 1f) } ${main(`${calls(() => "@f")} max(%v99)`)}`, 0],
    "a branch": [main(`if (less(max(%x), 1f)) { ${chain("%x")} max(%v99) } else { 0f }`), 0],
    "a loop": [
      `def @loop(%i: int32, %a: ${type}) -> float32 {
        if (less(%i, 3)) { ${chain("%a")} @loop(add(%i, 1), %v99) } else { max(%a) }
      } ${main("@loop(0, %x)")}`,
      200,
    ],
  };
  for (const [kind, [text, offset]] of Object.entries(cases)) {
    it(kind, async () => {
      const model = await load(text);
      const { used } = memoryUsage();
      const trace = await model.run({ x }, { memory: 10 * MB });
      assert.equal(trace.outputs[0].data[0], offset + 100);
      for (const k of [99, 0, 50, 51, 17]) {
        assert.ok(trace.has(`v${k}`));
        const { data } = trace.get(`v${k}`);
        assert.deepEqual([data[0], data.at(-1)], [offset + k + 1, offset + k + 1]);
        assert.ok(memoryUsage().used - used < 14 * MB, `it holds ${(memoryUsage().used - used) / MB} MB`);
      }
      assert.equal(trace.history("v50")[0].data[0], 51);
      assert.equal(trace.firstNonFinite(), null);
      assert.ok(memoryUsage().heap < 90 * MB, `it took ${memoryUsage().heap / MB} MB`);
      trace.dispose();
      model.dispose();
    });
  }

  it("and reading a branch in order costs about one run", async () => {
    const model = await load(cases["a branch"][0]);
    const trace = await model.run({ x }, { memory: 0 });
    for (const name of trace.names) trace.stats(name);
    const { engine, handle } = trace.owned;
    assert.ok(engine.take(handle.recomputed()) <= model.nodes.length);
    trace.dispose();
    model.dispose();
  });
});

describe("every value is the same whatever the budget", () => {
  const T = typeText([64]);
  const x = Float32Array.from({ length: 64 }, (_, i) => Math.sin(i));
  const programs = {
    "a loop with a branch and a capture": `def @main(%x: ${T}) {
      let %y = cos(%x);
      let %loop = fn (%i: int32, %a: ${T}, %b: ${T}) -> (${T}, ${T}) {
        if (less(%i, 5)) {
          let %c = if (equal(mod(%i, 2), 0)) { sin(add(%a, %y)) } else { tanh(multiply(%a, %b)) };
          %loop(add(%i, 1), add(%c, %b), negative(%c))
        } else { (exp(%a), %b) }
      };
      let %r = %loop(0, %x, %y);
      let %s = %loop(2, %r.1, abs(%r.0));
      add(%s.0, %r.1)
    }`,
    "a recursion that goes on after its call": `def @f(%n: int32, %a: ${T}) -> ${T} {
      let %b = sin(add(%a, 1f));
      if (less(%n, 1)) { exp(%b) } else { multiply(@f(subtract(%n, 1), %b), cos(%b)) }
    }
    def @main(%x: ${T}) { negative(@f(4, %x)) }`,
    "closures that outlive their calls": `def @make(%a: ${T}) { let %b = sin(%a); fn (%c: ${T}) { add(exp(%c), %b) } }
    def @main(%x: ${T}) {
      let %f = @make(%x);
      let %g = @make(cos(%x));
      let %pair = (%f, abs(%x));
      tanh((%pair.0)(%g(%pair.1)))
    }`,
    references: `def @main(%x: ${T}) {
      let %r = ref(sin(%x));
      let %step = fn () { let %old = ref_read(%r); let %u = ref_write(%r, cos(add(%old, 1f))); exp(%old) };
      let %a = %step();
      let %between = ref_read(%r);
      let %b = %step();
      add(add(%a, %b), add(%between, ref_read(%r)))
    }`,
    "a list": `type List { Cons(${T}, List[]), Nil }
    def @grow(%n: int32, %a: ${T}, %l: List[]) -> List[] {
      if (less(%n, 1)) { %l } else { @grow(subtract(%n, 1), sin(%a), Cons(%a, %l)) }
    }
    def @sum(%m: List[], %s: ${T}) -> ${T} { match (%m) { Cons(%h, %t) => @sum(%t, add(%s, exp(%h))), Nil => %s } }
    def @main(%x: ${T}) { abs(@sum(@grow(4, %x, Nil), %x)) }`,
    "a main that calls itself": `def @main(%x: ${T}) -> ${T} {
      let %y = add(%x, 1f);
      if (less(min(%y), 2f)) { multiply(@main(%y), cos(%y)) } else { sin(%y) }
    }`,
  };

  async function assertSameUnderBudgets(model, inputs, options = {}) {
    const whole = await model.run(inputs, options);
    const names = model.nodes.map(({ name }) => name);
    const paths = names.flatMap((name) => [name, `${name}.1`, `${name}.2`]);
    for (const memory of [0, 1500, 4000]) {
      const trace = await model.run(inputs, { ...options, memory });
      const has = (side) => paths.filter((path) => side.has(path));
      assert.deepEqual(has(trace), has(whole));
      for (const name of [...whole.names, ...whole.names.toReversed()]) {
        assert.deepEqual(trace.get(name), whole.get(name), `${name} under ${memory}`);
        const history = trace.history(name);
        assert.deepEqual(history, whole.history(name).slice(0, history.length), `${name} under ${memory}`);
        if (memory === 4000 && whole.get(name).data) assert.equal(history.length, whole.history(name).length);
      }
      const rowsOf = async (ours) => (await compare(ours, whole, { isolate: true })).rows;
      assert.deepEqual(await rowsOf(trace), await rowsOf(await model.run(inputs, options)));
    }
  }

  for (const [kind, text] of Object.entries(programs)) {
    it(kind, async () => assertSameUnderBudgets(await load(text), { x }));
  }

  it("a loop in which a node is set, or little is kept", async () => {
    const model = await load(programs["a loop with a branch and a capture"]);
    await assertSameUnderBudgets(model, { x }, { set: { c: x } });
    await assertSameUnderBudgets(model, { x }, { keep: ["c", "s"] });
  });

  it("a fused network, with each kind of kernels", async () => {
    const model = await load(`def @main(%x: ${typeText([1, 4, 6, 6])}, %w: ${typeText([4, 4, 3, 3])}) {
      let %a = nn.relu(nn.conv2d(%x, %w, padding=[1, 1]));
      let %b = tanh(add(nn.conv2d(%a, %w, padding=[1, 1]), %a));
      nn.softmax(nn.batch_flatten(nn.max_pool2d(%b, pool_size=[2, 2])))
    }`);
    const fused = model.apply("FuseOps");
    for (const kernels of ["fast", "reference", "loops"]) await assertSameUnderBudgets(fused, {}, { fill: 1, kernels });
  });
});
