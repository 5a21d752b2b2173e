// Loading ONNX: names, symbolic dimensions, external data, what cannot be run, and bad files.
// tests/onnx/files.py has the models' sources.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { load, loadFile, readTensors } from "relayscope";
import { root } from "./support/files.mjs";
import { field, withOutputs } from "./support/protobuf.mjs";

const pathOf = (name) => join(root, "tests/fixtures/onnx", name);
const bytesOf = (name) => readFileSync(pathOf(`${name}.onnx`));
const valuesOf = (tensor) => Array.from(tensor.data);
const floats = (shape, ...values) => ({ dtype: "float32", shape, data: Float32Array.from(values) });

const refusal = (code, message) => ({ name: "RelayScopeError", code, message });

describe("names", () => {
  const inputs = { x: floats([1, 4], 1, 2, 3, 4), shift: floats([1, 1], -10) };

  test("every tensor and node answers to its ONNX name", async () => {
    const trace = await (await load(bytesOf("names"))).run(inputs);
    for (const name of ["3", "scale", "copy", "same", "row"]) {
      assert.deepEqual(valuesOf(trace.get(name)), [2, 4, 6, 8], name);
    }
    assert.deepEqual(trace.get("halves").map(valuesOf), [
      [2, 4],
      [6, 8],
    ]);
    assert.deepEqual(valuesOf(trace.get("block/inner")), [10]);
    assert.deepEqual(valuesOf(trace.get("block")), [12, 14, 16, 18]);
  });

  test("tensors that fold away or that nothing uses stay readable, and out of the text", async () => {
    const model = await load(bytesOf("names"));
    const trace = await model.run(inputs);
    assert.deepEqual(valuesOf(trace.get("wanted")), [1n, -1n]);
    assert.deepEqual(valuesOf(trace.get("flat")), [-1n]);
    assert.deepEqual(valuesOf(trace.get("unused")), [-1, -2, -3, -4]);
    assert.doesNotMatch(model.toText(), /negative|concatenate/);
  });

  test("an initializer that is also an input is a default", async () => {
    const model = await load(bytesOf("default"));
    assert.deepEqual(valuesOf((await model.run({ x: [5, 7, 6] })).get("y")), [7]);
    assert.deepEqual(valuesOf((await model.run({ x: [5, 7, 6], k: [2] })).get("y")), [7, 6]);
  });

  test("a graph written in two pieces is one graph", async () => {
    const trace = await (await load(withOutputs(bytesOf("names"), ["unused"]))).run(inputs);
    assert.deepEqual(trace.outputs.map(valuesOf), [
      [12, 14, 16, 18],
      [-1, -2, -3, -4],
    ]);
  });

  test("initializers are bound parameters, which a run may replace", async () => {
    const model = await load(bytesOf("names"));
    assert.deepEqual(Object.keys(model.params), ["w"]);
    assert.deepEqual(valuesOf((await model.run({ ...inputs, w: [0.5] })).get("y")), [10.5, 11, 11.5, 12]);
  });
});

describe("symbolic dimensions", () => {
  const shapesOf = (ports) => ports.map(({ name, shape }) => [name, ...shape]);

  test("show under their names", async () => {
    const model = await load(bytesOf("names"));
    assert.deepEqual(shapesOf(model.inputs), [
      ["x", "batch", "length"],
      ["shift", "batch", 1],
    ]);
    assert.deepEqual(shapesOf(model.outputs), [["y", "batch", "length"]]);
  });

  test("are pinned by their own name or by an input's", async () => {
    for (const shapes of [{ batch: 3, length: 2 }, { x: [3, 2] }]) {
      assert.deepEqual(shapesOf((await load(bytesOf("names"), { shapes })).inputs), [
        ["x", 3, 2],
        ["shift", 3, 1],
      ]);
    }
    await assert.rejects(load(bytesOf("names"), { shapes: { bacth: 3 } }), refusal("name", /did you mean batch/));
    await assert.rejects(
      load(bytesOf("names"), { shapes: { shift: [3, 2] } }),
      refusal("binding", /\(3, 2\).*\(\?, 1\)/),
    );
  });
});

describe("weights", () => {
  test("are read from each of ONNX's lists", async () => {
    const tensors = await readTensors(bytesOf("storage"));
    assert.deepEqual(Object.fromEntries(Object.entries(tensors).map(([name, tensor]) => [name, valuesOf(tensor)])), {
      floats: [1.5, -2],
      doubles: [0.1, -2],
      halves: [0x3c00, 0xc000],
      bytes: [-128, 127],
      flags: [1, 0],
      longs: [-(2n ** 63n), 2n ** 62n + 1n],
      unsigned: [2 ** 32 - 1, 0],
      nibbles: [-8, 7, -1],
      sparse: [0, 5, 6, 0],
    });
  });

  const data = readFileSync(pathOf("external.data"));

  test("in external data are found beside the model, or given by name", async () => {
    const given = await load(bytesOf("external"), { externalData: { "external.data": data } });
    for (const model of [await loadFile(pathOf("external.onnx")), given]) {
      assert.deepEqual(valuesOf((await model.run({ x: [1, 2] })).get("y")), [12, 26]);
    }
  });

  test("whose external data is missing stay unbound, and can be filled", async () => {
    const model = await load(bytesOf("external"));
    assert.equal(model.warnings.length, 1);
    assert.match(model.warnings[0], /"external\.data" is missing.*2 parameters/);
    await assert.rejects(model.run({ x: [1, 2] }), { name: "RelayScopeError" });
    assert.deepEqual([...(await model.run({ x: [1, 2] }, { fill: 1 })).generated].sort(), ["b", "w"]);
  });

  test("beyond the end of the external data are refused", async () => {
    const externalData = { "external.data": data.subarray(0, 12) };
    await assert.rejects(load(bytesOf("external"), { externalData }), refusal("file", /"b".*offset 8.*12 bytes/));
  });

  for (const location of ["../other.data", "/some/an.data", "a/../../.data", "..\\other.data", "C:\\other.data"]) {
    test(`at ${location} are refused`, async () => {
      const moved = Buffer.from(bytesOf("external").toString("latin1").replaceAll("external.data", location), "latin1");
      await assert.rejects(
        load(moved, { externalData: { [location]: data } }),
        refusal("file", /outside the model's folder/),
      );
    });
  }
});

describe("what cannot be run", () => {
  test("is reported at once, with node and opset, and without what merely follows it", async () => {
    const model = await load(bytesOf("unsupported"));
    const report = model.warnings.join("\n");
    assert.match(report, /first \(Mystery\) of ai\.example opset 1/);
    assert.match(report, /second \(Cast\) of opset 18 \(to is float8e4m3fn\)/);
    assert.match(report, /third \(Relu\) of opset 18 \(it has the attribute colour\)/);
    assert.doesNotMatch(report, /Gemm|after/);
    await assert.rejects(model.run({ x: [-1, 2] }), refusal("operator", /Mystery/));
  });

  test("leaves the rest to run, and can be stood in for", async () => {
    const model = await load(bytesOf("unsupported"));
    assert.deepEqual(valuesOf((await model.run({ x: [-1, 2] }, { until: "a" })).outputs[0]), [0, 2]);
    const trace = await model.run({ x: [-1, 2] }, { until: "e", set: { u: floats([2], 5, 5) } });
    assert.deepEqual(valuesOf(trace.outputs[0]), [5, 7]);
  });

  test("stays so when printed and read back", async () => {
    const text = (await load(bytesOf("unsupported"))).toText();
    assert.match(text, /ai\.example\.Mystery\(%x, level=3\)/);
    await assert.rejects((await load(text)).run({ x: [-1, 2] }), refusal("operator", /Mystery/));
  });
});

test("random operators follow their distributions, and repeat from run to run", async () => {
  const model = await load(bytesOf("random"));
  const inputs = { n: 3, x: new Float32Array(2000).fill(0.3) };
  const trace = await model.run(inputs);
  const near = (name, measure, expected, margin) => {
    const found = trace.stats(name)[measure];
    assert.ok(Math.abs(found - expected) < margin, `the ${measure} of ${name} is ${found}`);
  };
  near("uniform", "min", 2.01, 0.01);
  near("uniform", "max", 3.99, 0.01);
  near("like", "min", -2.99, 0.01);
  near("like", "max", -1.01, 0.01);
  near("shaped", "mean", -2, 0.05);
  near("shaped", "std", 0.5, 0.04);
  near("normal", "mean", 1, 0.3);
  near("normal", "std", 3, 0.2);
  near("coins", "mean", 0.3, 0.05);
  near("classes", "mean", 1.5, 0.1);
  near("kept", "zeros", 500, 80);
  near("kept", "max", 0.4, 1e-6);
  assert.ok(!valuesOf(trace.get("classes")).includes(1));
  assert.notDeepEqual(trace.get("uniform"), trace.get("other"));
  assert.equal(new Set(valuesOf(trace.get("rows"))).size, 3);
  assert.deepEqual((await (await load(bytesOf("random"))).run(inputs)).outputs, trace.outputs);
});

describe("mistakes", () => {
  for (const [name, code, message] of [
    ["cycle", "file", /cycle.*second \(Neg\) uses "y"/],
    ["undefined", "name", /^reader \(Neg\): .*"inptu"; did you mean input/],
    ["twice", "name", /yields "y", as .* does already/],
    ["misfit", "type", /^\/fc\/MatMul \(MatMul\): .*\(2, 3\)/],
    ["recursive", "file", /Ping is recursive/],
    ["exponential", "limit", /more than 1000000 nodes/],
  ]) {
    test(name, () => assert.rejects(load(bytesOf(name)), refusal(code, message)));
  }

  test("an index out of range names the node", async () => {
    const model = await load(bytesOf("lookup"));
    await assert.rejects(model.run({ x: [1, 2, 3], i: [0, -4] }), refusal("evaluation", /lookup.*index -4 at \[1\]/));
  });

  test("a file cut anywhere says so, and where", async () => {
    const whole = bytesOf("external");
    for (let length = 1; length < whole.length; length++) {
      await assert.rejects(
        load(whole.subarray(0, length)),
        refusal("file", new RegExp(`cut short.*after ${length} bytes`)),
      );
    }
  });
});

describe("size", () => {
  const scalarNamed = (name) => Buffer.concat([field(1, name), field(2, field(1, [8, 1], field(2)))]);
  const modelOf = (nodes, output) =>
    Buffer.concat([
      Buffer.from([8, 8]),
      field(7, Buffer.concat(nodes), field(11, scalarNamed("t0")), field(12, scalarNamed(output))),
      field(8, [16, 13]),
    ]);

  test("a long chain in reverse order is sorted without recursion", async () => {
    const negation = (i) => field(1, field(1, `t${i}`), field(2, `t${i + 1}`), field(4, "Neg"));
    const nodes = Array.from({ length: 30_001 }, (_, i) => negation(i)).reverse();
    const trace = await (await load(modelOf(nodes, "t30001"))).run({ t0: 5 }, { keep: [] });
    assert.deepEqual(valuesOf(trace.outputs[0]), [-5]);
  });

  test("subgraphs nested without end are refused", async () => {
    let node = field(1);
    for (let depth = 0; depth < 2000; depth++) node = field(1, field(4, "If"), field(5, field(6, node)));
    await assert.rejects(load(modelOf([node], "t0")), refusal("limit", /nested more than/));
  });
});
