// Weights that stay in their files, and files of more than 2 GiB.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { before, it } from "node:test";
import { pathToFileURL } from "node:url";
import {
  bindFiles,
  compare,
  fingerprintOf,
  init,
  load,
  loadFile,
  memoryUsage,
  sha256Of,
  writeTensor,
  writeTensors,
} from "relayscope";
import { fails, succeeds } from "./support/command.mjs";
import { assertTensorClose, readTensorFile, scratchFile, scratchFolder } from "./support/files.mjs";
import { bytesOf, patterned, writeSparse, writeStack } from "./support/large-models.mjs";
import { runInOnnxruntime } from "./support/onnxruntime.mjs";
import { onnxModel, onnxNode } from "./support/protobuf.mjs";

const MB = 2 ** 20;
/** Each weight takes 1 MiB. */
const size = { layers: 12, side: 512 };
const rows = (count) => ({
  h0: { dtype: "float32", shape: [count, size.side], data: patterned(count * size.side, 99) },
});

before(() => init({ threads: 1 }));

async function outputOf(model, inputs, options) {
  const trace = await model.run(inputs, options);
  try {
    return trace.outputs[0];
  } finally {
    trace.dispose();
  }
}

/** Gives a check that no more than that has been added to the memory in use. */
function allowance(bytes) {
  const { used } = memoryUsage();
  return (after) =>
    assert.ok(memoryUsage().used - used < bytes, `${memoryUsage().used - used} bytes are held after ${after}`);
}

for (const [how, fileOf] of [
  ["one file", undefined],
  ["a file each", (k) => `w${k}.data`],
]) {
  it(`external data in ${how} runs within its budget, with the bits of a model that is held`, async (context) => {
    const { path, model: bytes, files } = writeStack(scratchFolder(context), { ...size, fileOf });
    const held = await loadFile(path);
    const counts = [1, 7, 40, 7, 7];
    const expected = [];
    for (const count of counts) expected.push(await outputOf(held, rows(count)));
    held.dispose();
    const [theirs] = await runInOnnxruntime(bytes, [rows(7)], { externalData: files });
    assertTensorClose(expected[1], theirs.h12);

    const check = allowance(4 * MB);
    const { used } = memoryUsage();
    const model = await loadFile(path, { weightMemory: 3 * MB });
    for (const [index, count] of counts.entries()) {
      assert.deepEqual(await outputOf(model, rows(count)), expected[index]);
      check(`a run of ${count} rows`);
    }
    assert.ok(memoryUsage().used - used >= 3 * MB, "what fits is kept");
    model.dispose();
  });
}

it("nothing that looks at a model or a run holds on to its weights", async (context) => {
  const { path, values } = writeStack(scratchFolder(context), size);
  const check = allowance(2 * MB);
  const model = await loadFile(path, { weightMemory: 0 });
  const trace = await model.run(rows(2));
  const poisoned = rows(2);
  poisoned.h0.data[3] = Number.NaN;
  const using = async (owner, work) => {
    await work(owner);
    owner.dispose();
  };
  const looks = {
    params: () => assert.deepEqual({ ...model.params }, values),
    get: () => assert.deepEqual(trace.toRecord(Object.keys(values)), values),
    nodes: () =>
      trace.names.map((name) => [trace.get(name), trace.operands(name), trace.stats(name), trace.layout(name)]),
    stats: () => Object.keys(values).map((name) => [trace.stats(name), trace.largestDifference(trace, name)]),
    terms: () => [0, 1, 2, 3].map((k) => trace.terms(`p${k}`, [0, 0])),
    health: () => trace.health(),
    profile: () => trace.profile(),
    fingerprint: () => fingerprintOf(trace),
    reproducer: () => [0, 1, 2, 3].map((k) => trace.reproducer(`p${k}`)),
    NaN: async () => using(await model.run(poisoned), async (bad) => assert.ok(await bad.explainNonFinite())),
    compare: async () =>
      using(await model.run(rows(2), { kernels: "reference" }), async (other) =>
        assert.equal((await compare(trace, other)).first, null),
      ),
    fill: () => using(model.fill(0), (filled) => outputOf(filled, {})),
    slice: () => using(model.slice({ to: "h6" }), (part) => outputOf(part, rows(2))),
    loops: () =>
      using(model.withShapes({ h0: [2, size.side] }), (pinned) =>
        outputOf(pinned, rows(2), { kernels: "loops", until: "h4" }),
      ),
    async passes() {
      await using(model.withShapes({ h0: [2, size.side] }), async (pinned) => {
        const all = pinned.pipeline();
        const last = all.at(-1).model;
        assert.ok(last.equals(last));
        last.toListing();
        await using(await last.run(rows(2)), async (other) => assert.equal((await compare(trace, other)).first, null));
        check("the passes");
        for (const stage of all) stage.model.dispose();
      });
    },
  };
  for (const [name, look] of Object.entries(looks)) {
    await look();
    check(name);
  }
  trace.dispose();
  model.dispose();
});

const product = (count, side) => {
  const names = Array.from({ length: count }, (_, k) => `%w${k}: Tensor[(${side}, ${side}), float32]`);
  const lines = names.map((_, k) => `%${k} = nn.dense(${k ? `%${k - 1}` : "%h0"}, %w${k}, units=None);`);
  return `def @main(%h0: Tensor[(2, ${side}), float32], ${names.join(", ")}) { ${lines.join("\n")} tanh(%${count - 1}) }`;
};

for (const format of ["safetensors", "params"]) {
  it(`shards in .${format} files share one budget, and are converted as they are read`, async (context) => {
    const { side } = size;
    const text = product(8, side);
    const weight = (k) => {
      const data = patterned(side * side, k);
      const halves = Uint16Array.from(new Uint32Array(data.buffer), (bits) => bits >>> 16);
      const forms = [
        ["float32", data],
        ["bfloat16", halves],
        ["float64", Float64Array.from(data)],
      ];
      return [`w${k}`, { dtype: forms[k % 3][0], shape: [side, side], data: forms[k % 3][1] }];
    };
    const shards = [
      [0, 1, 2, 3],
      [4, 5, 6, 7],
    ].map((layers) => writeTensors(Object.fromEntries(layers.map(weight)), format));
    const held = await load(text, { params: shards });
    const expected = await outputOf(held, rows(2));
    held.dispose();

    const params = shards.map((bytes, index) => scratchFile(context, `${index}.${format}`, bytes));
    const check = allowance(3 * MB);
    const model = await loadFile(scratchFile(context, "model.relay", text), { params, weightMemory: 2 * MB });
    for (let run = 0; run < 3; run++) assert.deepEqual(await outputOf(model, rows(2)), expected);
    for (let k = 0; k < 8; k++) assert.deepEqual(model.params[`w${k}`].data, patterned(side * side, k));
    check("three runs");
    model.dispose();
  });
}

it("a weight that its parameter cannot hold is refused when it is bound", async (context) => {
  const data = new Float64Array(256 * 256).fill(1e300, -1);
  const path = scratchFile(
    context,
    "w.safetensors",
    writeTensors({ w0: { dtype: "float64", shape: [256, 256], data } }, "safetensors"),
  );
  const model = await load(product(1, 256));
  const files = [{ name: "w", source: pathToFileURL(path) }];
  await assert.rejects(
    bindFiles(model, files, { weightMemory: 0 }),
    /element 65535 is 1e\+300, which float32 cannot hold/,
  );
  await assert.rejects(bindFiles(model, files, { weightMemory: "1 GB" }), /weightMemory must be a number of bytes/);
  model.dispose();
});

it("the packed form of a convolution's weights is not kept, whatever their dtype", async (context) => {
  const shape = [128, 128, 3, 3];
  const floats = patterned(128 * 128 * 9, 0);
  const weights = {
    floats: { shape, data: floats },
    halves: { dtype: "float16", shape, data: Uint16Array.from(floats, (value) => 0x2000 + value * 2048) },
    levels: { dtype: "int8", shape, data: Int8Array.from(floats, (value) => value * 2048) },
    scale: { shape: [], data: [1 / 2048] },
  };
  const nodes = [
    onnxNode("Cast", ["halves"], ["cast"], { to: 1 }),
    onnxNode("DequantizeLinear", ["levels", "scale"], ["dequantized"]),
    ...["floats", "cast", "dequantized"].map((name, k) => onnxNode("Conv", [`x${k}`, name], [`x${k + 1}`])),
  ];
  const bytes = onnxModel({ nodes, weights, inputs: { x0: [1, 128, 8, 8] }, outputs: ["x3"] });
  const held = await load(bytes);
  const expected = await outputOf(held, {}, { fill: 0 });
  held.dispose();
  const check = allowance(MB / 4);
  const model = await loadFile(scratchFile(context, "model.onnx", bytes), { weightMemory: 0 });
  for (let run = 0; run < 3; run++) assert.deepEqual(await outputOf(model, {}, { fill: 0 }), expected);
  check("three runs");
  model.dispose();
});

it("transposed float16 weights are not copied", async () => {
  const { side } = size;
  const halvesOf = (length, seed) => Uint16Array.from(patterned(length, seed), (value) => 0x2000 + value * 2 ** 15);
  const weights = { w: { dtype: "float16", shape: [side, 2 * side], data: halvesOf(2 * side * side, 0) } };
  const nodes = [onnxNode("Transpose", ["w"], ["t"]), onnxNode("MatMul", ["x", "t"], ["y"])];
  const x = { dtype: "float16", shape: [3, 2 * side], data: halvesOf(6 * side, 1) };
  const bytes = onnxModel({ nodes, weights, inputs: { x }, outputs: ["y"] });
  const [{ y }] = await runInOnnxruntime(bytes, [{ x }]);
  const check = allowance(MB / 4);
  const model = await load(new Blob([bytes]), { weightMemory: 0 });
  const { data } = await outputOf(model, { x });
  assert.ok(data.every((bits, i) => Math.abs(bits - y.data[i]) <= 1));
  check("a run");
  model.dispose();
});

it("4-bit, boolean and inner weights stay in their files too", async (context) => {
  const folder = scratchFolder(context);
  const length = 2 ** 20 + 1;
  const bytes = Uint8Array.from({ length }, (_, i) => Math.imul(i, 2654435761) >>> 24);
  const external = { location: "bytes.data" };
  const inner = patterned(length, 0);
  const weights = {
    nibbles: { dtype: "int4", shape: [length], external },
    flags: { dtype: "bool", shape: [length], external },
    inner: { shape: [length], data: inner },
    scale: { shape: [], data: [1] },
  };
  const nodes = [
    onnxNode("DequantizeLinear", ["nibbles", "scale"], ["wide"]),
    onnxNode("Where", ["flags", "wide", "inner"], ["y"]),
  ];
  fs.writeFileSync(join(folder, "bytes.data"), bytes);
  fs.writeFileSync(join(folder, "model.onnx"), onnxModel({ nodes, weights, outputs: ["y"] }));
  const check = allowance(MB / 2);
  const model = await loadFile(join(folder, "model.onnx"), { weightMemory: 0 });
  check("loading");
  const nibbleAt = (i) => (bytes[i >> 1] << (i % 2 ? 24 : 28)) >> 28;
  assert.deepEqual(
    (await outputOf(model, {})).data,
    inner.map((value, i) => (bytes[i] ? nibbleAt(i) : value)),
  );
  assert.deepEqual(
    model.params.flags.data,
    bytes.map((byte) => Number(byte !== 0)),
  );
  model.dispose();
});

it("a Blob gives the same, and bytes are copied since their owner may change them", async (context) => {
  const { model: bytes, files } = writeStack(scratchFolder(context), { ...size, layers: 3 });
  const data = files["stack.data"];
  const fromBlob = await load(new Blob([bytes]), { externalData: { "stack.data": new Blob([data]) }, weightMemory: 0 });
  const fromBytes = await load(bytes, { externalData: { "stack.data": data }, weightMemory: 0 });
  data.fill(0);
  const output = await outputOf(fromBytes, rows(2));
  assert.ok(output.data.some(Boolean));
  assert.deepEqual(await outputOf(fromBlob, rows(2)), output);
  for (const model of [fromBlob, fromBytes]) model.dispose();
});

it("a file that changes gives an error or its old bytes", async (context) => {
  const past = new Date(2020, 0, 1);
  const overwrite = (path) => fs.writeFileSync(path, Buffer.alloc(fs.statSync(path).size, 1));
  const changes = {
    overwritten: [overwrite, true],
    "overwritten, with its time put back": [(path) => [overwrite(path), fs.utimesSync(path, past, past)], true],
    "cut short": [(path) => fs.truncateSync(path, MB), true],
    deleted: [(path) => fs.rmSync(path), false],
    replaced: [(path) => [fs.writeFileSync(`${path}.new`, "other"), fs.renameSync(`${path}.new`, path)], false],
  };
  for (const [how, [change, isRefused]] of Object.entries(changes)) {
    const folder = scratchFolder(context);
    const { path } = writeStack(folder, { ...size, layers: 3 });
    fs.utimesSync(join(folder, "stack.data"), past, past);
    const [held, model] = [await loadFile(path), await loadFile(path, { weightMemory: 0 })];
    const expected = await outputOf(model, rows(2));
    // A file system's clock moves in ticks.
    await new Promise((resolve) => setTimeout(resolve, 20));
    change(join(folder, "stack.data"));
    assert.deepEqual(await outputOf(held, rows(2)), expected, how);
    const error = { code: "file", message: /cannot read .*stack\.data: it has changed since it was opened/ };
    if (isRefused) {
      await assert.rejects(model.run(rows(2)), error, how);
      assert.throws(() => model.params.w2, error, how);
    } else assert.deepEqual(await outputOf(model, rows(2)), expected, how);
    for (const one of [held, model]) one.dispose();
  }
});

it("a file is closed with the last model or trace that needs it", {
  skip: !fs.existsSync("/dev/fd"),
}, async (context) => {
  const { path, values } = writeStack(scratchFolder(context), { ...size, layers: 3 });
  const openFiles = () => fs.readdirSync("/dev/fd").length;
  const before = openFiles();
  const held = await loadFile(path);
  await assert.rejects(loadFile(path, { weightMemory: 0, params: [path, "absent.npz"] }), /no such file/);
  await assert.rejects(loadFile(path, { weightMemory: 0, shapes: { absent: 1 } }), /no such dimension/);
  assert.equal(openFiles(), before);
  const model = await loadFile(path, { weightMemory: MB });
  const trace = await model.run(rows(1));
  for (const one of [held, model]) one.dispose();
  assert.equal(openFiles(), before + 1);
  assert.deepEqual(trace.get("w2"), values.w2);
  trace.dispose();
  assert.equal(openFiles(), before);
});

it("weights of 6 GiB need no option, in the library or the command", async (context) => {
  const folder = scratchFolder(context);
  const { path, x, y, far } = writeSparse(folder, 6 * 2 ** 30 + MB, 12);
  const check = allowance(MB);
  const model = await loadFile(path);
  assert.deepEqual((await outputOf(model, { x })).data, y);
  assert.deepEqual(model.params.far.data, far);
  check("a run");
  model.dispose();

  const [input, out] = [scratchFile(context, "x.npy", writeTensor(x)), join(folder, "out.npz")];
  succeeds(["run", path, "--input", `x=${input}`, "--keep", "y", "--out", out]);
  assert.deepEqual((await readTensorFile(out)).y.data, y);
  fails(["show", path, "--out-params", join(folder, "all.npz")], /beyond the limit of 2 GiB/);
  fails(["html", path, "--out", join(folder, "page.html")], /sparse\.data: it is larger than 2 GiB/);
});

it("the command reads a .safetensors file of 6 GiB", async (context) => {
  const far = patterned(256 * 256, 0);
  const header = {};
  for (let k = 0; k < 6; k++)
    header[`unused${k}`] = { dtype: "U8", shape: [2 ** 30], data_offsets: [k * 2 ** 30, (k + 1) * 2 ** 30] };
  header.w = { dtype: "F32", shape: [256, 256], data_offsets: [6 * 2 ** 30, 6 * 2 ** 30 + far.byteLength] };
  const text = Buffer.from(JSON.stringify(header));
  const path = scratchFile(
    context,
    "w.safetensors",
    Buffer.concat([bytesOf(BigUint64Array.of(BigInt(text.length))), text]),
  );
  fs.truncateSync(path, 8 + text.length + 6 * 2 ** 30);
  fs.appendFileSync(path, bytesOf(far));
  const model = scratchFile(
    context,
    "model.relay",
    "def @main(%w: Tensor[(256, 256), float32]) { %0 = negative(%w); negative(%0) }",
  );
  succeeds(["run", model, "--params", path, "--keep", "%0", "--out", `${path}.npz`]);
  assert.deepEqual(
    (await readTensorFile(`${path}.npz`))["%0"].data,
    far.map((value) => -value),
  );
});

it("a Blob has the hash of its bytes, or beyond one buffer that of its pieces' hashes", async () => {
  const hash = (bytes) => createHash("sha256").update(bytes).digest();
  assert.equal(await sha256Of(new Blob(["abc"])), hash("abc").toString("hex"));
  const piece = Buffer.alloc(64 * MB, 7);
  const blob = new Blob([piece]);
  const expected = hash(Buffer.concat([...Array(32).fill(hash(piece)), hash("end")]));
  assert.equal(await sha256Of(new Blob([...Array(32).fill(blob), "end"])), expected.toString("hex"));
});

it("a reshape that has to copy a weight does not hold it either", async () => {
  const [heads, depth, width] = [8, 512, 64];
  const data = patterned(heads * depth * width, 1);
  const nodes = [
    onnxNode("Transpose", ["w"], ["byDepth"], { perm: [1, 0, 2] }),
    onnxNode("Reshape", ["byDepth", "shape"], ["merged"]),
    onnxNode("MatMul", ["h0", "merged"], ["y"]),
  ];
  const weights = {
    w: { shape: [heads, depth, width], external: { location: "w.data", offset: 0 } },
    shape: { dtype: "int64", shape: [2], data: BigInt64Array.of(512n, 512n) },
  };
  const bytes = onnxModel({ nodes, weights, inputs: { h0: [1, depth] }, outputs: ["y"] });
  const externalData = { "w.data": new Blob([data]) };
  const [model, held] = [await load(bytes, { externalData, weightMemory: 0 }), await load(bytes, { externalData })];
  const check = allowance(MB / 2);
  const output = await outputOf(model, rows(1));
  check("a run");
  assert.deepEqual(output, await outputOf(held, rows(1)));
  model.dispose();
  held.dispose();
});
