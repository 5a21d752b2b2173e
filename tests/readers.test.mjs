// Telling what a file is, making text of its bytes, and how often it crosses into WebAssembly's memory.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import * as library from "relayscope";
import { modelPath, root } from "./support/files.mjs";
import { failure } from "./support/programs.mjs";
import { plainScene, sceneFile } from "./support/scenes.mjs";

const { bindScene, identifyFile, init, load, memoryUsage, readTensor, writeTensor, writeTensors } = library;
const fixture = (name) => readFileSync(join(root, "tests/fixtures", name));
const latin1 = (text) => Buffer.from(text, "latin1");
const utf16 = (text) => Buffer.from(text, "utf16le");
const utf32 = (text) => Buffer.from(Uint32Array.from(text, (letter) => letter.codePointAt(0)).buffer);
const ones = (length) => ({ dtype: "float32", shape: [length], data: new Float32Array(length).fill(1) });
const onnx = readFileSync(modelPath("conv-relu-pool.onnx"));

before(() => init());

describe("what a file holds", () => {
  const program = "def @main(%x: Tensor[(2), float32]) { negative(%x) }";
  const cases = [
    ["a.onnx", onnx, "model"],
    ["no ending", onnx, "model"],
    ["cut.onnx", onnx.subarray(0, 100), "model"],
    ["cut.pb", onnx.subarray(0, 100), "unknown", /cut short/],
    ["cut.bin", onnx.subarray(0, 100), "tensors"],
    ["a.txt", program, "model"],
    ["wide.txt", utf16(`\ufeff${program}`), "model"],
    ["faulty.txt", program.replace("negative", "negativ"), "model"],
    ["late.log", `${"INFO nothing yet\n".repeat(9000)}${program}`, "model"],
    ["faulty.relay", "what is this?", "model"],
    ["README.md", "what is this?", "unknown", /holds no Relay/],
    ["script.py", "import tvm\nx = relay.var('x')\n", "unknown", /Python source/],
    ["old.relay", latin1(`// \xe9\n${program}`), "unknown", /line 1: this is not UTF-8/],
    ["noise", Uint8Array.of(0xc3, 1, 0, 7, 9), "unknown", /raw data needs the ending/],
    ["noise.RAW", Uint8Array.of(0xc3, 1, 0, 7, 9), "tensors"],
    ["empty.bin", "", "unknown", /empty/],
    ["model.tflite", latin1("\x1c\0\0\0TFL3\x14\0"), "unsupported", /TensorFlow Lite/],
    ["pytorch_model.bin", fixture("formats/pytorch.zip"), "unsupported", /PyTorch/],
    ["labelled.csv", latin1("name,\xb0C\nfirst,1.5\n"), "tensors"],
    ...["every.params", "stored.npz", "version1.npy", "bfloat16.safetensors"].map((name) => [
      `${name}.onnx`,
      fixture(`formats/${name}`),
      "tensors",
    ]),
    ...[
      "5",
      "a,b\n1,2\n# end\n",
      "[1, NaN]",
      "[ True False]",
      "x = torch.tensor([1., 2.], device='cuda:0')",
      "Out[3]: array([1, 2], dtype=int8)",
      "Parameter containing:\ntensor([1.], requires_grad=True)",
      "<tf.Tensor: shape=(), dtype=float32, numpy=1.0>",
    ].map((text) => [`${JSON.stringify(text)}.txt`, text, "tensors"]),
  ];
  for (const [name, contents, kind, reason = /^$/] of cases) {
    test(`${name}: ${kind}`, async () => {
      const found = await identifyFile(Buffer.from(contents), { name });
      assert.equal(found.kind, kind);
      assert.match(found.reason, reason);
      assert.equal(found.isNamedAsModel, kind === "model" && /\.(onnx|relay)$/.test(name));
    });
  }

  test("the start of a large file tells, or is said not to", async () => {
    const byStart = async (bytes, name) =>
      (await identifyFile(bytes.subarray(0, 2 ** 16), { name, size: bytes.length }))?.kind;
    for (const format of ["npz", "params", "safetensors"])
      assert.equal(await byStart(writeTensors({ w: ones(1e5) }, format), "w"), "tensors");
    assert.equal(await byStart(Buffer.from(`${program}\n${"// é\n".repeat(1e5)}`), "a"), "model");
    assert.equal(await byStart(Buffer.from(`${"// é\n".repeat(1e5)}${program}`), "a"), undefined);
    assert.equal(await byStart(utf16(`\ufeff${program}${" ".repeat(1e5)}`), "a"), undefined);
  });
});

describe("encodings", () => {
  const program = 'def @main(%"größe €": Tensor[(2), float32]) {\r\n  negative(%"größe €")\r\n}';
  const inputsOf = (model) => model.inputs.map(({ name }) => name);

  test("a byte order mark is honoured", async () => {
    const marked = `\ufeff${program}`;
    for (const bytes of [Buffer.from(program), Buffer.from(marked), utf16(marked), utf16(marked).swap16()])
      assert.deepEqual(inputsOf(await load(bytes)), ["größe €"]);
  });

  const others = {
    "UTF-16 without a mark": utf16(program),
    "big-endian UTF-16 without a mark": utf16(program).swap16(),
    "UTF-32": utf32(program),
    "UTF-32 with a mark": utf32(`\ufeff${program}`),
    "big-endian UTF-32": utf32(`\ufeff${program}`).swap32(),
    "Windows-1252": latin1(program.replaceAll("€", "\x80")),
    "Windows-1252 after UTF-8": Buffer.concat([
      Buffer.from(program.split("\n")[0]),
      latin1('negative(%"gr\xf6\xdfe \x80") }'),
    ]),
  };
  for (const [encoding, bytes] of Object.entries(others)) {
    test(`${encoding} is refused, except in a scene of version 1`, async () => {
      await assert.rejects(load(bytes), failure("file", "save it as UTF-8"));
      const scene = plainScene(await sceneFile("model.relay", bytes));
      await assert.rejects(bindScene(scene), failure("file", "save it as UTF-8"));
      const stored = library.migrateScene(scene, 1);
      assert.deepEqual(inputsOf((await bindScene(stored)).model), ["größe €"]);
      const sharedAgain = await library.decodeLink(await library.encodeLink(stored));
      assert.deepEqual(inputsOf((await bindScene(sharedAgain)).model), ["größe €"]);
    });
  }

  test("the first byte that is not UTF-8 has its place", async () => {
    const bytes = Buffer.concat([Buffer.from("// one\n// é"), latin1("\x93")]);
    await assert.rejects(load(bytes), { code: "file", line: 2, column: 5 });
  });
});

test("JSON with a null among its numbers is told where", async () => {
  await assert.rejects(readTensor(Buffer.from('{"x": [null, 1]}')), failure("file", "null", "in x"));
});

describe("a file crosses into WebAssembly's memory once, and never back", () => {
  const LENGTH = 2 ** 20;
  const SIZE = 4 * LENGTH;
  const program = `def @main(%w: Tensor[(${LENGTH}), float32]) { negative(%w) }`;

  /** Every copy either way goes through a Uint8Array on that memory, whose buffer is larger than any file here. */
  async function countCrossings(work, size = SIZE) {
    const isMemory = (array) => ArrayBuffer.isView(array) && array.buffer.byteLength >= 32 * 2 ** 20;
    const Original = Uint8Array;
    const { set, slice } = Original.prototype;
    const crossed = { in: 0, out: 0 };
    Original.prototype.set = function (source, offset) {
      if (isMemory(this)) crossed.in += source.length;
      return set.call(this, source, offset);
    };
    Original.prototype.slice = function (...range) {
      const copy = slice.apply(this, range);
      if (isMemory(this)) crossed.out += copy.length;
      return copy;
    };
    globalThis.Uint8Array = new Proxy(Original, {
      construct(target, args) {
        if (isMemory(args[0])) crossed.out += args[0].length;
        return new target(...args);
      },
    });
    try {
      await work();
    } finally {
      globalThis.Uint8Array = Original;
      delete Original.prototype.set;
      delete Original.prototype.slice;
    }
    return [crossed.in, crossed.out].map((bytes) => Math.round((10 * bytes) / size) / 10);
  }

  test("the count sees both ways", async () => {
    const bytes = writeTensor(ones(LENGTH));
    assert.deepEqual(await countCrossings(() => readTensor(bytes)), [1, 1]);
  });

  const files = {
    "w.npz": () => writeTensors({ w: ones(LENGTH) }, "npz"),
    "w.params": () => writeTensors({ w: ones(LENGTH) }, "params"),
    "w.safetensors": () => writeTensors({ w: ones(LENGTH) }, "safetensors"),
    "w.npy": () => writeTensor(ones(LENGTH)),
    "array without an ending": () => writeTensor(ones(LENGTH)),
    "doubles.npy": () => writeTensor({ dtype: "float64", shape: [LENGTH], data: new Float64Array(LENGTH).fill(1) }),
    "w.bin": () => new Uint8Array(ones(LENGTH).data.buffer),
  };
  for (const [name, write] of Object.entries(files)) {
    for (const convert of /^w\.(?!bin)/.test(name) ? [true, false] : [true]) {
      test(`${name} in a scene of version ${convert ? 2 : 1}`, async () => {
        const file = await sceneFile(name, write(), { convert });
        const { used } = memoryUsage();
        let bound;
        const crossings = await countCrossings(async () => {
          assert.equal((await identifyFile(file.bytes, { name })).kind, "tensors");
          bound = await bindScene(plainScene(program, [file]));
        }, file.size);
        assert.deepEqual(crossings, [1, 0]);
        assert.deepEqual(bound.model.params.w, ones(LENGTH));
        bound.model.dispose();
        assert.ok(memoryUsage().used < used + SIZE / 4, "the file was left open");
      });
    }
  }

  test("when it is tried and then run, as the page does with a dropped file", async () => {
    const scene = plainScene(program, [await sceneFile("w.npz", files["w.npz"](), { convert: true })]);
    const { models } = memoryUsage();
    const runner = new library.SceneRunner();
    const crossings = await countCrossings(async () => {
      assert.equal((await runner.tryBinding(scene)).bindings[0].parameter, "w");
      assert.equal((await runner.run(scene)).trace.stats("output").max, -1);
    });
    assert.deepEqual(crossings, [1, 0]);
    await runner.tryBinding(plainScene(program));
    assert.equal((await runner.run(scene)).trace.stats("output").max, -1);
    await runner.tryBinding(scene);
    runner.dispose();
    assert.equal(memoryUsage().models, models);
  });

  test("as the params of load", async () => {
    const params = files["w.safetensors"]();
    assert.deepEqual(await countCrossings(() => load(program, { params })), [1, 0]);
  });
});
