// Tensor files, against those that NumPy, safetensors and TVM wrote (fixtures/formats/generate.py).
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { init, load, readTensor, readTensors, writeTensor, writeTensors } from "relayscope";
import { root, scratchFolder } from "./support/files.mjs";
import { outputOf } from "./support/processes.mjs";

const fixture = (name) => readFileSync(join(root, "tests/fixtures/formats", name));
const tensor = (dtype, shape, data) => ({ dtype, shape, data });
const formats = ["npz", "params", "safetensors"];

const everyKind = {
  int8: tensor("int8", [3], Int8Array.of(-128, 1, 127)),
  int16: tensor("int16", [3], Int16Array.of(-32768, 1, 32767)),
  int32: tensor("int32", [3], Int32Array.of(-(2 ** 31), 1, 2 ** 31 - 1)),
  int64: tensor("int64", [3], BigInt64Array.of(-(2n ** 63n), 1n, 2n ** 63n - 1n)),
  uint8: tensor("uint8", [3], Uint8Array.of(0, 1, 255)),
  uint16: tensor("uint16", [3], Uint16Array.of(0, 1, 65535)),
  uint32: tensor("uint32", [3], Uint32Array.of(0, 1, 2 ** 32 - 1)),
  uint64: tensor("uint64", [3], BigUint64Array.of(0n, 1n, 2n ** 64n - 1n)),
  float16: tensor("float16", [2, 2], Uint16Array.of(0x3e00, 0xc000, 0x7c00, 0x8000)),
  float32: tensor("float32", [2, 2], Float32Array.of(1.5, -2, Infinity, -0)),
  float64: tensor("float64", [2, 2], Float64Array.of(1.5, -2, Infinity, -0)),
  bool: tensor("bool", [3], Uint8Array.of(1, 0, 1)),
  scalar: tensor("float32", [], Float32Array.of(7)),
  empty: tensor("int32", [2, 0, 3], new Int32Array()),
  "%3": tensor("int8", [1], Int8Array.of(3)),
  "/block/conv:0": tensor("int8", [1], Int8Array.of(4)),
  "权重.é": tensor("int8", [1], Int8Array.of(5)),
};
const bfloat16 = { w: tensor("bfloat16", [2], Uint16Array.of(0x3fc0, 0xc000)) };
const counting = tensor("float32", [2, 3, 4], Float32Array.from(Array(24).keys()));

const read = async (bytes) => ({ ...(await readTensors(bytes)) });

function assertRefused(promise, message) {
  return assert.rejects(promise, { name: "RelayScopeError", message });
}

/** A copy with every occurrence of some bytes replaced. */
function replaced(bytes, before, after) {
  const text = Buffer.from(bytes).toString("latin1");
  assert.ok(text.includes(before));
  return Buffer.from(text.replaceAll(before, after), "latin1");
}

function npyFile(header, data = []) {
  return Buffer.concat([
    Buffer.from(`\x93NUMPY\x01\x00${String.fromCharCode(header.length)}\0${header}`, "latin1"),
    Buffer.from(data),
  ]);
}

function safetensorsFile(header, size) {
  const length = new Uint8Array(BigUint64Array.of(BigInt(header.length)).buffer);
  return Buffer.concat([length, Buffer.from(header), Buffer.alloc(size)]);
}

before(() => init());

describe("reading", () => {
  for (const name of ["stored.npz", "deflated.npz", "zip64.npz", "every.params", "every.safetensors"]) {
    test(name, async () => assert.deepEqual(await read(fixture(name)), everyKind));
  }
  for (const format of formats) {
    test(`bfloat16.${format}`, async () => assert.deepEqual(await read(fixture(`bfloat16.${format}`)), bfloat16));
  }
  for (const name of ["version1", "version2", "version3", "fortran", "big-endian", "big-endian-fortran"]) {
    test(`${name}.npy`, async () => assert.deepEqual(await readTensor(fixture(`${name}.npy`)), counting));
  }

  test("a header as Python 2 and other writers spell it", async () => {
    const file = npyFile('{"shape":(2L,1L),"fortran_order":False,"descr":"<u1"}\n', [8, 9]);
    assert.deepEqual(await readTensor(file), tensor("uint8", [2, 1], Uint8Array.of(8, 9)));
  });
});

describe("writing", () => {
  test(".npy has NumPy's bytes", () => assert.deepEqual(Buffer.from(writeTensor(counting)), fixture("version1.npy")));

  test(".params has TVM's bytes", async () => {
    const inOrder = Object.keys(await read(fixture("every.params"))).map((name) => [name, everyKind[name]]);
    assert.deepEqual(Buffer.from(writeTensors(Object.fromEntries(inOrder), "params")), fixture("every.params"));
  });

  test(".safetensors has the bytes of its makers' library", () => {
    assert.deepEqual(Buffer.from(writeTensors(bfloat16, "safetensors")), fixture("bfloat16.safetensors"));
  });

  test("another program unpacks .npz to the files that NumPy put in its own", (context) => {
    // In an ASCII locale CMake stops at a name that is not ASCII, even one that it is not asked for.
    const env = { ...process.env, LC_ALL: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8" };
    const unpack = (bytes) => {
      const cwd = scratchFolder(context);
      writeFileSync(join(cwd, "archive.zip"), bytes);
      const names = ["int64.npy", "float16.npy", "bool.npy", "scalar.npy", "empty.npy", "%3.npy"];
      outputOf("cmake", ["-E", "tar", "xf", "archive.zip", ...names], { cwd, env });
      return names.map((name) => readFileSync(join(cwd, name)));
    };
    assert.deepEqual(unpack(writeTensors(everyKind, "npz")), unpack(fixture("stored.npz")));
  });

  test("any names and tensors survive each format", async () => {
    const name = fc.string({ unit: "grapheme", maxLength: 8 });
    const record = fc.array(fc.tuple(name, fc.constantFrom(...Object.values(everyKind), bfloat16.w)));
    const survives = async (entries, format) => {
      const tensors = Object.fromEntries(entries);
      assert.deepEqual(await read(writeTensors(tensors, format)), tensors);
    };
    await fc.assert(fc.asyncProperty(record, fc.constantFrom(...formats), survives), { seed: 1 });
  });

  test("an .npz holds more entries than 16 bits count", async () => {
    const many = Object.fromEntries(Array.from({ length: 66_000 }, (_, i) => [`%${i}`, everyKind.scalar]));
    assert.deepEqual(Object.keys(await readTensors(writeTensors(many, "npz"))), Object.keys(many));
  });

  test("a name that the format cannot hold is refused", () => {
    assert.throws(() => writeTensors({ __metadata__: counting }, "safetensors"), /reserves the name/);
    assert.throws(() => writeTensors({ "a\0b": counting }, "npz"), /NUL/);
  });
});

describe("damaged files", () => {
  const params = fixture("bfloat16.params");
  const npz = fixture("bfloat16.npz");
  const patched = (bytes, write) => {
    const copy = Buffer.from(bytes);
    write(copy);
    return copy;
  };
  const withSize = (bytes, size) => patched(bytes, (copy) => copy.writeUInt32LE(size, copy.indexOf("PK\x01\x02") + 24));
  const entry = (range, shape = "1", dtype = "U8") =>
    `{"dtype":"${dtype}","shape":[${shape}],"data_offsets":[${range}]}`;

  const named = {
    "an empty file": [new Uint8Array(), /empty/],
    "a cut blob": [params.subarray(0, -1), /"w" at byte 41: cut short.*at byte 89 should take 4 bytes.*byte 92/],
    "a blob with bytes to spare": [Buffer.concat([params, params]), /ends at byte 93 .* 93 more bytes/],
    "a huge count of names": [patched(params, (copy) => copy.writeBigUInt64LE(2n ** 63n, 16)), /count at byte 16/],
    "an extent that overflows": [patched(params, (copy) => copy.writeBigInt64LE(2n ** 62n, 73)), /"w".*too large/],
    "a negative extent": [patched(params, (copy) => copy.writeBigInt64LE(-1n, 73)), /negative extent -1/],
    "a size that disagrees": [patched(params, (copy) => copy.writeUInt8(3, 73)), /takes 6 bytes.*byte 81 says 4/],
    "vector elements": [patched(params, (copy) => copy.writeUInt8(4, 71)), /dtype at byte 69 .*lanes 4/],
    "a name used twice in a blob": [replaced(fixture("every.params"), "int16", "int32"), /two tensors are named/],
    "a name used twice in an archive": [replaced(fixture("stored.npz"), "float16", "float32"), /named "float32"/],
    "a name that is not UTF-8": [replaced(params, "w", "\xff"), /"\\xff" is not UTF-8/],
    "a cut archive": [npz.subarray(0, 200), /cut short: it ends at byte 200/],
    "a changed value": [replaced(npz, "\xc0\x3f", "\xc1\x3f"), /"w.npy" at byte 0: .*checksum/],
    "an archive that expands too far": [withSize(fixture("deflated.npz"), 2 ** 31), /"int8.npy".*limit of 2 GiB/],
    "an impossible expansion": [withSize(fixture("deflated.npz"), 2 ** 30), /claims more data/],
    "a cut safetensors file": [fixture("bfloat16.safetensors").subarray(0, -1), /"w": cut short.*at byte 64/],
    "a header that is not JSON": [safetensorsFile('{"a":?}', 0), /JSON at byte 13/],
    "a deeply nested header": [safetensorsFile(`{"a":${"[".repeat(1e5)}${"]".repeat(1e5)}}`, 0), /"a".*no dtype/],
    "overlapping tensors": [safetensorsFile(`{"a":${entry("0,1")},"b":${entry("0,1")}}`, 1), /"b".*overlap/],
    "a repeated key": [safetensorsFile(`{"a":${entry("0,1")},"a":${entry("1,2")}}`, 2), /"a".*share a name/],
    "offsets that disagree": [safetensorsFile(`{"a":${entry("0,1", "2")}}`, 1), /takes 2 bytes.*\(0, 1\)/],
    "8-bit floats": [safetensorsFile(`{"a":${entry("0,1", "1", "F8_E4M3")}}`, 1), /"F8_E4M3" is not supported/],
    "one array": [fixture("version1.npy"), /\.npy file, one tensor without a name/],
  };
  for (const [name, [bytes, message]] of Object.entries(named)) {
    test(name, () => assertRefused(readTensors(bytes), message));
  }

  const arrays = {
    "a cut array": [fixture("version1.npy").subarray(0, 130), /shape \(2, 3, 4\) at byte 128 should take 96 bytes/],
    "a cut header": [npyFile("{'descr': '<f4', 'shape': (2"), /should have "\)" at byte 38/],
    "a huge shape": [
      npyFile(`{'descr':'<f8','fortran_order':False,'shape':(${"2000000000,".repeat(3)})}`),
      /too large/,
    ],
    "complex numbers": [fixture("complex.npy"), /"<c8" is not supported/],
    "pickled objects": [fixture("objects.npy"), /pickled Python objects.*np\.savez/],
    "a structured array": [fixture("structured.npy"), /structured/],
    "an archive": [npz, /named tensors/],
  };
  for (const [name, [bytes, message]] of Object.entries(arrays)) {
    test(name, () => assertRefused(readTensor(bytes), message));
  }
});

describe("files of other kinds are named, as tensors and as models", () => {
  const latin1 = (text) => Buffer.from(text, "latin1");
  const kinds = {
    "Git LFS pointer": latin1("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"),
    "HTML page": latin1("\xef\xbb\xbf\n<!DOCTYPE HTML><title>404</title>"),
    "TensorFlow Lite": latin1("\x1c\0\0\0TFL3\x14\0"),
    "PyTorch file": fixture("pytorch.zip"),
    "Python pickle": latin1("\x80\x02\x8a\x0al\xfc\x9cF"),
    "Keras model": fixture("keras.zip"),
    HDF5: latin1("\x89HDF\r\n\x1a\n"),
    GGUF: latin1("GGUF\x03\0\0\0"),
    gzip: gzipSync(fixture("every.params")),
    "an image": latin1("\x89PNG\r\n\x1a\n"),
    "compiled library": latin1("\x7fELF\x02\x01"),
    "compiled graph": latin1('{"nodes": [], "arg_nodes": [0]}'),
    'zip archive of "model.relay"': fixture("documents.zip"),
  };
  for (const [kind, bytes] of Object.entries(kinds)) {
    test(kind, async () => {
      await assertRefused(readTensors(bytes), new RegExp(kind));
      await assertRefused(load(bytes), new RegExp(kind));
    });
  }
});
