// Loading, describing, binding and disposing models, and the forms that tensors may take.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, it } from "node:test";
import { pathToFileURL } from "node:url";
import { decodeHalf, load, loadFile, writeTensors } from "relayscope";
import { modelPath } from "./support/files.mjs";
import { failure, floats, program, programText, typeText, valuesOf } from "./support/programs.mjs";

const affine = ["%0 = multiply(%x, %v_scale)", "%1 = add(%0, %shift)", "nn.relu(%1)"];
const affineParameters = { x: [2], v_scale: [2], shift: [2] };
const pair = (a, b) => floats([2], [a, b]);

describe("load", () => {
  const text = programText({ x: [2] }, ["negative(%x)"]);
  const sources = {
    bytes: () => new TextEncoder().encode(text),
    "an ArrayBuffer": () => new TextEncoder().encode(text).buffer,
    "a slice of a larger buffer": () => new TextEncoder().encode(`((((${text}((((`).subarray(4, -4),
    "a Blob": () => new Blob([text]),
    "a Response": () => new Response(text),
    "a URL": () => new URL(`data:,${encodeURIComponent(text)}`),
  };
  for (const [kind, make] of Object.entries(sources)) {
    it(`takes ${kind}`, async () => {
      assert.deepEqual(valuesOf((await (await load(make())).run({ x: [1, -2] })).outputs[0]), [-1, 2]);
    });
  }

  it("takes file URLs for the model and its parameters", async () => {
    const params = pathToFileURL(modelPath("net.params"));
    const model = await load(pathToFileURL(modelPath("net.relay")), { params });
    assert.deepEqual(model.inputs, [{ name: "input", dtype: "float32", shape: [1, 3, 16, 16] }]);
  });

  it("points a path to loadFile", async () => {
    for (const path of ["model.relay", "./models/a b.onnx", "C:\\models\\net", "/data/net", "models/net"]) {
      await assert.rejects(load(path), failure("argument", "loadFile"));
    }
    await assert.rejects(load(text, { params: "net.params" }), failure("argument", "loadFile"));
  });

  it("says what is wrong with a source", async () => {
    await assert.rejects(loadFile("no/such.relay"), failure("file", "no/such.relay", "no such file"));
    await assert.rejects(load(new Response("", { status: 404 })), failure("file", "404"));
    await assert.rejects(load(readFileSync(modelPath("net.params"))), failure("file", "tensors, not a model"));
    await assert.rejects(load(Promise.resolve(text)), failure("argument", "await"));
    await assert.rejects(load(text, { parameters: {} }), failure("argument", "parameters", "params"));
  });

  it("gives a type error its place and shapes", async () => {
    const error = await program({ x: [2], y: [3] }, ["%0 = exp(%x)", "add(%0, %y)"]).catch((thrown) => thrown);
    failure("type", "add", "(2)", "(3)")(error);
    assert.deepEqual([error.name, error.line, error.column], ["RelayScopeError", 3, 3]);
  });

  it("pins open dimensions", async () => {
    const model = await program({ x: ["?", 2] }, ["exp(%x)"], { shapes: { x: [5, 2] } });
    assert.deepEqual(model.outputs[0].shape, [5, 2]);
    await assert.rejects(model.run({ x: floats([1, 2], [0, 0]) }), failure("binding", "pinned"));
    await assert.rejects(program({ x: ["?", 2] }, ["exp(%x)"], { shapes: { x: [5, 3] } }), failure("binding", "x"));
  });

  it("warns where a printed type is not the true one", async () => {
    const model = await program({ x: [2] }, [`exp(%x) /* ty=${typeText([3])} */`]);
    assert.match(model.warnings.join(), /line 2.*\(3\).*\(2\)/);
  });
});

describe("a model's description", () => {
  it("ends with the result, whatever an import computes on the side", async () => {
    const model = await loadFile(new URL("fixtures/onnx/names.onnx", import.meta.url));
    assert.equal(model.indexOf("output"), model.nodes.length - 1);
  });

  it("suggests only names that have something in common with the one given", async () => {
    const model = await program({ x: [2] }, ["%3 = abs(%x)", "exp(%3)"]);
    assert.throws(() => model.indexOf("3"), failure("name", "did you mean %3?"));
  });
  it("lists nodes, inputs and outputs", async () => {
    const model = await program({ x: ["?", 4] }, [
      "%0 = split(%x, indices_or_sections=2, axis=1) /* span=net/split:0:0 */",
      "%1 = %0.1",
      "(%1, %x)",
    ]);
    assert.deepEqual(
      model.nodes.map(({ name, index, op, aliases, inputs, line }) => [name, index, op, aliases, inputs, line]),
      [
        ["%0", 0, "split", ["net/split"], ["x"], 2],
        ["%1", 1, "field", [], ["%0"], 3],
        ["output", 2, "tuple", [], ["%1", "x"], 4],
      ],
    );
    assert.deepEqual(model.nodes[0].attributes, { indices_or_sections: 2, axis: 1 });
    assert.equal(model.nodes[1].type, "Tensor[(?, 2), float32]");
    assert.deepEqual(model.outputs, [
      { name: "%1", dtype: "float32", shape: [null, 2] },
      { name: "x", dtype: "float32", shape: [null, 4] },
    ]);
  });

  it("finds a node by each of its names", async () => {
    const model = await program({ x: [2] }, [
      "%7 = exp(%x) /* span=a/b:0:0 */",
      "%3 = abs(%7) /* span=a/b:0:0 */",
      "let %total = sum(%3)",
      "negative(%total)",
    ]);
    const indices = ["%7", "%3", "a/b", "a/b:0", "%total", "total", "output", 2].map((name) => model.indexOf(name));
    assert.deepEqual(indices, [0, 1, 1, 1, 2, 2, 3, 2]);
    assert.throws(() => model.indexOf("0"), failure("name", '"0"'));
    assert.throws(() => model.indexOf("a/c"), failure("name", "did you mean a/b"));
    assert.throws(() => model.indexOf(4), failure("name", "4"));
  });

  it("leaves the name output to a parameter that has it", async () => {
    const model = await program({ output: [2] }, ["negative(%output)"]);
    const trace = await model.run({ output: [1, 2] });
    assert.deepEqual(valuesOf(trace.get("output")), [1, 2]);
    assert.deepEqual(valuesOf(trace.get(model.nodes[0].name)), [-1, -2]);
  });

  it("infers an untyped weight from its use, and other types from what is bound", async () => {
    const model = await load(`def @main(%x: ${typeText([1, 5])}, %w, %y) { (nn.dense(%x, %w, units=3), exp(%y)) }`);
    assert.deepEqual(
      model.inputs.map(({ shape }) => shape),
      [[1, 5], [3, 5], null],
    );
    assert.deepEqual(model.bind({ y: pair(1, 2) }).outputs[1].shape, [2]);
  });
});

describe("bind", () => {
  it("undoes the printer's prefix, and leaves the old model as it was", async () => {
    const model = await program(affineParameters, affine);
    const bound = model.bind({ _scale: pair(2, 3), "%shift": [1, -10], spare: pair(0, 0) });
    assert.equal(model.inputs.length, 3);
    assert.deepEqual(Object.keys(bound.params), ["v_scale", "shift"]);
    assert.match(bound.warnings.join(), /unused: spare/);
    model.dispose();
    const trace = await bound.run({ x: [1, 2] });
    assert.deepEqual(valuesOf(trace.get("%1")), [3, -4]);
    for (const name of ["v_scale", "%v_scale", "_scale", "%_scale"])
      assert.deepEqual(valuesOf(trace.get(name)), [2, 3]);
  });

  it("undoes a counter, with a warning, unless that is ambiguous", async () => {
    const model = await program({ w1: [2], w2: [3], b1: [2], b2: [2] }, ["(%w1, %w2, %b1, %b2)"]);
    const bound = model.bind({ w: pair(1, 2) });
    assert.deepEqual(Object.keys(bound.params), ["w1"]);
    assert.match(bound.warnings.join(), /"w" was bound to w1/);
    assert.throws(() => model.bind({ b: pair(1, 2) }), failure("binding", "ambiguous", "b1", "b2"));
    assert.deepEqual(Object.keys(model.bind({ b: pair(1, 2) }, { rename: { b: "b2" } }).params), ["b2"]);
  });

  it("refuses what does not fit", async () => {
    const model = await program(affineParameters, affine);
    assert.throws(() => model.bind({ shift: floats([3], [1, 2, 3]) }), failure("binding", "shift", "(2)", "(3)"));
    const integers = { dtype: "int32", shape: [2], data: new Int32Array(2) };
    assert.throws(() => model.bind({ shift: integers }), failure("binding", "float32", "int32"));
    assert.throws(() => model.bind({ _scale: pair(1, 1), v_scale: pair(1, 1) }), failure("binding", "both"));
    assert.throws(() => model.bind({ shfit: pair(1, 1) }), failure("binding", "no name matches", "shfit -> shift"));
    assert.throws(() => model.bind({ a: pair(1, 1) }, { rename: { a: "shif" } }), failure("binding", "shift"));
    const empty = writeTensors({}, "params");
    await assert.rejects(program(affineParameters, affine, { params: empty }), failure("binding", "no tensors"));
  });

  it("leaves an open dimension open to a run's inputs", async () => {
    const model = (await program({ x: ["?"] }, ["negative(%x)"])).bind({ x: [1, 2] });
    assert.deepEqual(valuesOf((await model.run({ x: [1, 2, 3] })).outputs[0]), [-1, -2, -3]);
  });

  it("renames, lists and misses 10,000 parameters", async () => {
    const numbers = Array.from({ length: 10000 }, (_, i) => i);
    const record = (entry) => Object.fromEntries(numbers.map(entry));
    const model = await program(
      record((i) => [`weight${i}`, "int32"]),
      [`(${numbers.map((i) => `%weight${i}`)})`],
    );
    const blob = record((i) => [`some.other.name.${i}`, i]);
    const { params } = model.bind(blob, { rename: record((i) => [`some.other.name.${i}`, `weight${i}`]) });
    assert.deepEqual(Object.values(params).flatMap(valuesOf), numbers);
    await assert.rejects(model.run({ ...blob, weight0: 0 }), failure("missing-value", "weight1", "some.other.name.0"));
  });

  it("hands out copies", async () => {
    const shift = pair(5, 6);
    const model = (await program(affineParameters, affine)).bind({ shift });
    shift.data.fill(0);
    model.params.shift.data.fill(0);
    assert.deepEqual(valuesOf(model.params.shift), [5, 6]);
  });
});

describe("inputs", () => {
  const echo = async (type, x) => (await (await program({ x: type }, ["copy(%x)"])).run({ x })).outputs;

  it("may be bare where the type is known", async () => {
    const expected = [floats([2, 2], [1, 2, 3, 4])];
    const nested = [1, 3].map((first) => [first, first + 1]);
    const ofOnnxruntime = { type: "float32", dims: [2, 2], data: Float32Array.of(1, 2, 3, 4) };
    for (const x of [nested, [1, 2, 3, 4], Float32Array.of(0, 1, 2, 3, 4).subarray(1), ofOnnxruntime]) {
      assert.deepEqual(await echo([2, 2], x), expected);
      assert.deepEqual(await echo(["?", 2], x), expected);
    }
    assert.deepEqual(await echo("float32", 1.5), [floats([], [1.5])]);
  });

  it("come back in each dtype's own array", async () => {
    assert.deepEqual((await echo(typeText([2], "int64"), [1, 2n ** 60n]))[0].data, BigInt64Array.of(1n, 2n ** 60n));
    assert.deepEqual((await echo(typeText([2], "bool"), Uint8Array.of(0, 7)))[0].data, Uint8Array.of(0, 1));
    const [half] = await echo(typeText([4], "float16"), [1, -2, Infinity, 2 ** -24]);
    assert.deepEqual(half.data, Uint16Array.of(0x3c00, 0xc000, 0x7c00, 1));
    assert.deepEqual(decodeHalf(half), Float32Array.of(1, -2, Infinity, 2 ** -24));
    const [brain] = await echo(typeText([2], "bfloat16"), [1, 259]);
    assert.deepEqual(decodeHalf(brain), Float32Array.of(1, 260));
    assert.throws(() => decodeHalf({ dtype: "float16" }), failure("argument", "float16"));
  });

  it("may be tuples", async () => {
    const model = await program({ x: `(${typeText([2])}, int32)` }, ["%x"]);
    const { outputs } = await model.run({ x: [pair(1, 2), 3] });
    assert.deepEqual(outputs.map(valuesOf), [[1, 2], [3]]);
  });

  it("are refused rather than changed", async () => {
    await assert.rejects(echo([2], new Float64Array(2)), failure("binding", "x", "Float32Array"));
    await assert.rejects(echo([2], [1, 2, 3]), failure("binding", "2 elements", "3"));
    await assert.rejects(echo([2, 2], [[1, 2], [3]]), failure("binding", "differ in length"));
    await assert.rejects(echo([2], [1, "2"]), failure("binding", "element 1"));
    await assert.rejects(echo(typeText([1], "int8"), [200]), failure("binding", "200", "int8"));
    await assert.rejects(echo(typeText([1], "int64"), [0.5]), failure("binding", "0.5"));
    await assert.rejects(echo(["?", "?"], new Float32Array(4)), failure("argument", "{ dtype, shape, data }"));
    await assert.rejects(echo([2], { dtype: "float32", shape: [-2], data: [] }), failure("argument", "-2"));
  });
});

describe("dispose", () => {
  it("is harmless twice, and leaves traces and returned data whole", async () => {
    const model = await program({ x: [2] }, ["%0 = negative(%x)", "abs(%0)"]);
    const trace = await model.run({ x: [1, 2] });
    model.dispose();
    model[Symbol.dispose]();
    assert.throws(() => model.inputs, failure("disposed", "model"));
    await assert.rejects(model.run({}), failure("disposed"));
    const negated = trace.get("%0");
    trace.dispose();
    trace.dispose();
    assert.deepEqual(valuesOf(negated), [-1, -2]);
    assert.throws(() => trace.get("%0"), failure("disposed", "trace"));
  });
});
