// Building programs. Expected values are worked out by hand.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { init, listOperators, load, relay } from "relayscope";
import { root } from "./support/files.mjs";
import { outputOf } from "./support/processes.mjs";
import { failure, floats, valuesOf } from "./support/programs.mjs";

await init({ threads: 1 });

const vector = (name, length = 2) => relay.var(name, { shape: [length] });
const integer = (value) => relay.const(value, "int32");
const INTEGER = { shape: [], dtype: "int32" };
const results = async (fn, inputs, options) => (await (await load(fn, options)).run(inputs)).outputs.map(valuesOf);

const runNode = (...args) => outputOf(process.execPath, args, { cwd: root }).trim();

test("the operators' declarations are current", () => {
  runNode(join(root, "tools/bootstrap.mjs"), "declare-operators", "--check");
});

test("the declarations take what is right and refuse what is wrong", () => {
  const options = ["--ignoreConfig", "--noEmit", "--strict", "--module", "nodenext", "--target", "es2022"];
  runNode(join(root, "node_modules/typescript/bin/tsc"), ...options, "tests/fixtures/builder-types.ts");
});

test("every operator is listed under its name, and no form of the language hides one", async () => {
  for (const { name, operands } of await listOperators()) {
    const build = name.split(".").reduce((family, key) => (key in family ? family[key] : assert.fail(name)), relay);
    const args = Array.from({ length: operands }, () => relay.var("x"));
    assert.equal(build(...args, operands === 0 ? { shape: [1], dtype: "int8" } : {}).op, name);
  }
  assert.ok(Object.keys(relay.nn).includes("conv2d"));
  assert.ok(!("conv2d" in relay));
  assert.equal(await relay, relay);
});

test("operators say where TVM's Python differs", async () => {
  const notes = Object.fromEntries((await listOperators()).map(({ name, python }) => [name, python]));
  assert.match(notes["nn.batch_matmul"], /transpose_b=True/);
  assert.match(notes["nn.leaky_relu"], /alpha=0\.01/);
  assert.match(notes.gather, /relay\.gather\(a, axis, b\)/);
  assert.equal(notes["nn.conv2d"], null);
});

test("free variables become further parameters, in the order of their use", async () => {
  const [x, w, b] = [relay.var("x", { shape: [1, 2] }), relay.var("w", { shape: [2, 2] }), vector("b")];
  const fn = relay.fn([x], relay.nn.relu(relay.nn.bias_add(relay.nn.dense(x, w), b)));
  assert.deepEqual(
    (await load(fn)).inputs.map(({ name }) => name),
    ["x", "w", "b"],
  );
  assert.deepEqual(await results(fn, { x: [1, 2] }, { params: { w: [1, 1, 1, -1], b: [10, 0] } }), [[13, 0]]);
  assert.deepEqual(
    (await load(fn)).nodes.map(({ name }) => name),
    ["%0", "%1", "output"],
  );
  assert.equal(fn.body.args[0].name, null, "loading names a copy");
  assert.deepEqual(await results(relay.negative(b), { b: [1, 2] }), [[-1, -2]]);
});

test("an attribute that is left out means what it means in text", async () => {
  const x = vector("x");
  assert.deepEqual(await results(relay.nn.leaky_relu(x, { alpha: undefined }), { x: [-4, 4] }), [[-1, 4]]);
  assert.deepEqual(relay.nn.leaky_relu(x).attrs, { alpha: 0.25 });
});

test("expressions show their parts, and one node has one view", () => {
  const x = relay.var("x", { shape: ["batch", 3, null], dtype: "int8" });
  const sliced = relay.strided_slice(x, { begin: 0, end: [2n ** 63n - 1n], strides: Int32Array.of(2), axes: [1] });
  assert.deepEqual([sliced.kind, sliced.op, sliced.dtype, sliced.shape[1]], ["call", "strided_slice", "int8", 2]);
  assert.deepEqual(sliced.attrs, { begin: [0], end: [2n ** 63n - 1n], strides: [2], slice_mode: "end", axes: [1] });
  assert.equal(sliced.args[0], x);
  assert.deepEqual(x.type, { dtype: "int8", shape: ["batch", 3, null] });
  assert.deepEqual(relay.call(sliced.op, sliced.args, sliced.attrs).attrs, sliced.attrs);
  const field = relay.field([x, sliced], 1);
  assert.deepEqual([field.index, field.tuple.fields.length, field.type], [1, 2, sliced.type]);
});

test("constants take their type from their data, unless it is given", () => {
  const described = (...given) => {
    const { dtype, shape, data } = relay.const(...given).value;
    return [dtype, shape, Array.from(data)];
  };
  assert.deepEqual(described(1), ["float32", [], [1]]);
  assert.deepEqual(described(true), ["bool", [], [1]]);
  assert.deepEqual(described([[1n], [2n]]), ["int64", [2, 1], [1n, 2n]]);
  assert.deepEqual(described([3], "uint8"), ["uint8", [1], [3]]);
  assert.deepEqual(described([], "int32"), ["int32", [0], []]);
  assert.deepEqual(described(1.5, "float16"), ["float16", [], [0x3e00]]);
  assert.deepEqual(described(Int16Array.of(4, 5)), ["int16", [2], [4, 5]]);
  assert.deepEqual(described(floats([1, 2], [6, 7])), ["float32", [1, 2], [6, 7]]);
  assert.equal(relay.missingConst("k").value, null);
});

test("a recursive let, with an if", async () => {
  const [n, start, factorial] = [relay.var("n", INTEGER), relay.var("start", INTEGER), relay.var("factorial")];
  const step = relay.multiply(n, relay.call(factorial, [relay.subtract(n, integer(1))]));
  const body = relay.if(relay.equal(n, integer(0)), integer(1), step);
  const main = relay.let(factorial, relay.fn([n], body, { result: INTEGER }), relay.call(factorial, [start]));
  assert.deepEqual(main.type, INTEGER);
  assert.deepEqual(await results(main, { start: 5 }), [[120]]);
});

test("references are read and written in the order of the lets", async () => {
  const [x, cell, before] = [vector("x"), relay.var("cell"), relay.var("before")];
  const bindings = [
    [cell, relay.ref(x)],
    [before, relay.refRead(cell)],
    [relay.var("done"), relay.refWrite(cell, relay.add(x, x))],
  ];
  assert.deepEqual(await results(relay.let(bindings, [before, relay.refRead(cell)]), { x: [1, 2] }), [
    [1, 2],
    [2, 4],
  ]);
});

test("a module brings its functions and data types along", async () => {
  const listOf = (item) => ({ dataType: "List", args: [item] });
  const A = { variable: "A" };
  const [items, head, rest] = [relay.var("items", listOf(INTEGER)), relay.var("head"), relay.var("rest")];
  const arms = [
    [{ ctor: "Cons", fields: [head, rest] }, relay.add(head, relay.call(relay.global("total"), [rest]))],
    ["_", integer(0)],
  ];
  const match = relay.match(items, arms);
  assert.equal(match.arms[0][0].fields[1], rest);
  const list = [3, 4].reduce(
    (tail, item) => relay.call(relay.ctor("Cons"), [integer(item), tail]),
    relay.call(relay.ctor("Nil")),
  );
  const main = relay.module(
    {
      main: relay.fn([], relay.call(relay.global("total"), [list])),
      total: relay.fn([items], match, { result: INTEGER }),
    },
    { List: { typeParams: ["A"], ctors: { Cons: [A, listOf(A)], Nil: [] } } },
  );
  assert.deepEqual([main.body.type, Object.keys(main.functions)], [INTEGER, ["total"]]);
  assert.deepEqual(await results(main), [[7]]);
  assert.deepEqual(await results(relay.negative(main.body)), [[-7]]);
});

test("shapes pins a function's input", async () => {
  const fn = relay.exp(relay.var("x", { shape: [null, 2] }));
  assert.deepEqual((await load(fn, { shapes: { x: [5, 2] } })).outputs[0].shape, [5, 2]);
  await assert.rejects(load(fn, { shapes: { batch: 5 } }), failure("argument", "whole shape"));
  await assert.rejects(load(fn, { module: 0 }), failure("argument", "module"));
});

test("mistakes are refused as they are made, by name", () => {
  const x = relay.var("x", { shape: [1, 3, 8, 8] });
  const cyclic = [];
  cyclic.push(cyclic);
  const mistakes = [
    [() => relay.conv2d(x, x), "operator", "did you mean nn.conv2d"],
    [() => relay.TupleGetItem(x, 0), "argument", "relay.field"],
    [() => relay.nn.conv2d(x), "type", "nn.conv2d takes 2 arguments"],
    [() => relay.nn.conv2d(x, x, { stride: [1, 1] }), "attribute", "nn.conv2d", "did you mean strides"],
    [() => relay.nn.conv2d(x, x, { groups: "two" }), "attribute", "nn.conv2d", "groups must be an integer"],
    [() => relay.nn.conv2d(x, x, { strides: [x] }), "attribute", "nn.conv2d", "strides"],
    [() => relay.nn.conv2d(x, x, { strides: cyclic }), "limit", "nn.conv2d", "strides"],
    [() => relay.nn.conv2d(x, relay.var("w", { shape: [4, 2, 3, 3] })), "type", "nn.conv2d", "(4, 2, 3, 3)"],
    [() => relay.reshape(x), "attribute", "reshape", "newshape"],
    [() => relay.reshape(x, [3, 64]), "argument", "reshape", "{ newshape: ... }"],
    [() => relay.add(x, 1), "argument", "add: argument 2", "relay.const"],
    [() => relay.add(x, floats([1], [1])), "argument", "add: argument 2", "relay.const"],
    [() => relay.concatenate(cyclic), "limit", "concatenate"],
    [() => relay.field([x], 1), "type", "field 1"],
    [() => relay.var("y", { shap: [1] }), "argument", "relay.var", "shap"],
    [() => relay.var("y", { dtype: "int8" }), "argument", "relay.var", "shape"],
    [() => relay.var("y", { shape: [-1] }), "argument", "relay.var", "-1"],
    [() => relay.var("y", { shape: [2 ** 40] }), "limit", "relay.var"],
    [() => relay.const(1.5, "int32"), "binding", "relay.const", "1.5"],
    [() => relay.const([[1], [2, 3]]), "binding", "relay.const", "rows"],
    [() => relay.const(floats([1], [1]), "int32"), "argument", "relay.cast"],
    [() => relay.const([floats([1], [1])]), "argument", "one tensor"],
    [() => relay.fn([relay.exp(x)], x), "argument", "relay.fn: parameter 1"],
    [() => relay.let(x, x), "argument", "relay.let: the body"],
    [() => relay.ctor("a b"), "argument", "relay.ctor"],
    [() => relay.module({ f: relay.fn([], x), main: relay.fn([x], x) }), "name", "@f uses %x"],
    [() => relay.module({ main: relay.fn([], relay.global("g")) }), "name", "@g is not defined"],
  ];
  for (const [make, ...expected] of mistakes) assert.throws(make, failure(...expected), String(make));
});

test("what only a whole function shows is reported by load", async () => {
  const [x, y] = [vector("x"), vector("y")];
  await assert.rejects(load(relay.tuple([relay.let(y, x, y), y])), failure("name", "%y is used outside"));
  await assert.rejects(load(relay.call(relay.global("f"), [x])), failure("name", "@f is not defined"));
  assert.match((await load(relay.add(x, vector("x")))).warnings[0], /more than one parameter is called x/);
});

test("the builder needs the runtime, and frees what has been collected", () => {
  const script = `
    import { init, memoryUsage, relay } from "relayscope";
    const { nn } = relay;
    try { nn.relu(relay.var("x")); } catch (error) { console.log(error.code); }
    await init({ threads: 1 });
    const [before, bytes] = [memoryUsage().used, 4e6];
    const chain = (node) => { for (let i = 0; i < 1000; i++) node = nn.relu(node); return node; };
    let held = chain(relay.const(new Uint8Array(bytes)));
    const collect = async () => { await new Promise(setImmediate); gc(); await new Promise(setImmediate); };
    for (let i = 0; i < 5; i++) await collect();
    while (held.args[0].kind === "call") held = held.args[0];
    console.log(held.args[0].value.shape[0], memoryUsage().used - before > bytes);
    held = undefined;
    for (let i = 0; i < 1000 && memoryUsage().used - before > bytes; i++) await collect();
    console.log(memoryUsage().used - before > bytes);`;
  assert.equal(runNode("--expose-gc", "--input-type=module", "-e", script), "engine\n4000000 true\nfalse");
});
