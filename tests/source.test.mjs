// Models as builder code. With RELAYSCOPE_TVM naming a Python that has TVM 0.19, the Python is run there too.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { init, load, loadFile, relay, writeTensors } from "relayscope";
import { modelPath, root } from "./support/files.mjs";
import { failure, program, valuesOf } from "./support/programs.mjs";
import { textFixture } from "./support/text.mjs";

await init({ threads: 1 });

async function rebuilt(model) {
  const { default: build } = await import(`data:text/javascript,${encodeURIComponent(model.toSource("js"))}`);
  return load(build(relay, model.constants), { params: model.params });
}

const recorded = readdirSync(join(root, "tests/cases"))
  .filter((file) => file.endsWith(".jsonl"))
  .flatMap((file) =>
    readFileSync(join(root, "tests/cases", file), "utf8")
      .trim()
      .split("\n"),
  )
  .map((line) => JSON.parse(line))
  .filter(({ error }) => !error);

const small = () =>
  program({ "a/b:0": [1, 2] }, [
    "%4 = nn.leaky_relu(%a/b:0)",
    "%5 = add(%4, 0.1f)",
    "sum(%5, axis=[1], keepdims=False)",
  ]);

test("JavaScript has a line a node, named by its number", async () => {
  assert.deepEqual((await small()).toSource("js").split("\n").slice(1), [
    "export default function build(relay, constants) {",
    '  const a_b_0 = relay.var("a/b:0", { shape: [1, 2], dtype: "float32" });',
    "",
    "  const leaky_relu_4 = relay.nn.leaky_relu(a_b_0);",
    "  const add_5 = relay.add(leaky_relu_4, relay.const(0.1));",
    "  const output = relay.sum(add_5, { axis: [1] });",
    "  return relay.fn([a_b_0], output);",
    "}",
    "",
  ]);
});

test("Python spells out what TVM's functions would otherwise take differently", async () => {
  const model = await small();
  const source = model.toSource("python");
  assert.match(source, /^from tvm import relay\n\n\ndef build\(constants\):\n/);
  assert.ok(source.includes("    leaky_relu_4 = relay.nn.leaky_relu(a_b_0, alpha=0.25)\n"));
  assert.ok(source.endsWith("    return relay.Function([a_b_0], output)\n"));
  const product = await program({ a: [1, 2, 2] }, ["%0 = nn.batch_matmul(%a, %a, transpose_b=False)", "onnx.det(%0)"]);
  assert.ok(product.toSource("python").includes("relay.nn.batch_matmul(a, a, transpose_b=False)"));
  assert.match(product.toSource("python"), /def unsupported\(.*= unsupported\("onnx\.det", batch_matmul_0\)/s);
  const layer = await program({ x: [1, 5, 2], w: [3, 2] }, ["nn.dense(%x, %w)"]);
  assert.ok(
    layer.toSource("python").includes("relay.reshape(relay.nn.dense(relay.reverse_reshape(x, [-1, 0]), w), [1, 5, 3])"),
  );
  assert.throws(() => model.toSource("c"), failure("argument", '"js" or "python"'));
});

test("every recorded program comes back equal", async () => {
  assert.ok(recorded.length > 300);
  for (const { name, text } of recorded) {
    const model = await load(text);
    assert.ok((await rebuilt(model)).equals(model), name);
  }
});

test("so do control flow, data types, fused functions, imports, and what cannot be run", async () => {
  const lenet = await loadFile(modelPath("lenet.relay"), { params: modelPath("lenet.params") });
  const models = [
    await load(textFixture("control")),
    await load(textFixture("metadata")),
    await loadFile(modelPath("conv-relu-pool.onnx")),
    await loadFile(modelPath("quantized.relay")),
    lenet.pipeline({ optLevel: 3 }).at(-1).model,
    await program({ x: [2] }, [
      "%0 = exp(%x)",
      "%1 = vendor.special(%x, device=Device(1, 2)) /* ty=Tensor[(3), int8] */",
      "abs(%1)",
    ]),
    await program({ x: [2] }, ["add(%x, meta[relay.Constant][3] /* ty=Tensor[(2), float32] */)"]),
    await load("def @a(%x: float32) { exp(%x) } def @b(%y: float32) { @a(%y) }"),
  ];
  for (const model of models) {
    const again = await rebuilt(model);
    const outline = ({ nodes, inputs, outputs }) => [
      nodes.map(({ op }) => op),
      inputs,
      outputs.map(({ shape }) => shape),
    ];
    assert.ok(again.equals(model), model.toSource("js"));
    assert.deepEqual(outline(again), outline(model));
    for (const language of ["js", "python"]) assert.doesNotMatch(model.toSource(language), /^.{121}/m);
  }
});

test("scalars and attributes keep every bit", async () => {
  const scalar = (dtype, data) => ({ dtype, shape: [], data });
  const single = (bits) => scalar("float32", new Float32Array(Uint32Array.of(bits).buffer));
  const scalars = [
    ...[1, 0x80000000, 0x3dcccccd, 0x7f7fffff, 0xff800000, 0x7fc00000, 0xffc00123].map(single),
    ...[0.1 + 0.2, 5e-324, -0].map((value) => scalar("float64", Float64Array.of(value))),
    ...["float16", "bfloat16"].flatMap((dtype) =>
      [1, 0x3555, 0xffff].map((bits) => scalar(dtype, Uint16Array.of(bits))),
    ),
    scalar("int64", BigInt64Array.of(-(2n ** 63n))),
    scalar("uint64", BigUint64Array.of(2n ** 64n - 1n)),
    scalar("uint8", Uint8Array.of(255)),
  ];
  const { main } = await rebuilt(await load(relay.tuple(scalars.map((each) => relay.const(each)))));
  const bytes = ({ dtype, data }) => [dtype, ...new Uint8Array(data.buffer)];
  assert.deepEqual(
    main.body.fields.map(({ value }) => bytes(value)),
    scalars.map(bytes),
  );

  const limits = { a_min: -0, a_max: 1 / 3 };
  assert.deepEqual((await rebuilt(await load(relay.clip(relay.var("x"), limits)))).main.body.attrs, limits);
});

const ODD_NAMES = [
  '"); throw 1; ("',
  "a\\",
  "line\nbreak\u2028",
  "</script>",
  "\u202eright",
  "größe 图 😀",
  "class",
  "lambda",
  "relay",
  "__proto__",
  "7",
  "",
  "a.b",
  "a_b",
  "x, ".repeat(80),
];

test("names stay text", async () => {
  const model = await load(relay.tuple(ODD_NAMES.map((name) => relay.var(name, { shape: [name || null] }))));
  assert.deepEqual((await rebuilt(model)).inputs, model.inputs);
  for (const language of ["js", "python"]) assert.doesNotMatch(model.toSource(language), /[<\u2028\u202e]/);

  const one = () => relay.fn([], relay.const(1));
  const main = relay.fn(
    [],
    ODD_NAMES.map((name) => relay.call(relay.global(name))),
  );
  const withGlobals = await load(relay.module({ main, ...Object.fromEntries(ODD_NAMES.map((name) => [name, one()])) }));
  assert.deepEqual(Object.keys((await rebuilt(withGlobals)).main.functions).sort(), ODD_NAMES.toSorted());
});

test("100,000 nodes, in lines and in lets, need no more stack", async () => {
  const count = 33_334;
  const steps = Array.from({ length: count }, (_, i) => `let %x${i + 1} = add(%x${i}, %one)`);
  const model = await program({ x0: [], one: [] }, [...steps, `%x${count}`]);
  assert.deepEqual(valuesOf((await (await rebuilt(model)).run({ x0: 0, one: 1 }, { keep: [] })).outputs[0]), [count]);
  assert.ok(model.toSource("python").includes(`relay.Let(x${count}, `));
});

test("TVM builds from the Python what it parses from the text", { skip: !process.env.RELAYSCOPE_TVM }, async () => {
  // In the others TVM's parser gives extents another width, rounds a limit, copies arange's operands or crashes.
  const readable = recorded.filter(({ text }) => !/arange|cumsum|cumprod|\di64|e\+(09|38)/.test(text));
  const lines = [];
  for (const { name, text } of readable) {
    const model = await load(text);
    const constants = Buffer.from(writeTensors({ ...model.constants }, "npz")).toString("base64");
    lines.push(JSON.stringify({ name, text, constants, source: model.toSource("python") }));
  }
  const output = execFileSync(process.env.RELAYSCOPE_TVM, [join(root, "tests/conformance/python_source.py")], {
    input: lines.join("\n"),
    encoding: "utf8",
    stdio: "pipe",
  });
  const { equal, different } = JSON.parse(output.trim().split("\n").at(-1));
  assert.deepEqual(different, ["layers/dense-of-any-rank"], "which gains the reshapes that TVM needs to compile it");
  assert.ok(equal.length > 250, `only ${equal.length} were compared`);
});
