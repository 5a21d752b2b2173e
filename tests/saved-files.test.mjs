// Files of values as people save them give what a clean one gives, or a message that names the cause.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { load, readInputs, readTensor, readTensors } from "relayscope";
import { root } from "./support/files.mjs";
import { failure, floats, program, typeText, valuesOf } from "./support/programs.mjs";

const folder = join(root, "tests/fixtures/saved");
const fixture = (name) => readFileSync(join(folder, name));
const SIX = [1, 2, 3, 4, 5, 6];

async function echo(type, bytes, name) {
  const model = await program({ x: type }, ["copy(%x)"]);
  const { tensors } = await readInputs(model, Buffer.from(bytes), { name });
  return (await model.run(tensors)).outputs[0];
}

describe("what Python's libraries save", () => {
  for (const name of readdirSync(folder).filter((file) => !/\.(py|mlmodel)$/.test(file))) {
    it(`${name} is read, also for a batch and for integers`, async () => {
      assert.deepEqual(await echo([2, 3], fixture(name), name), floats([2, 3], SIX));
      assert.deepEqual(await echo(["?", 2, 3], fixture(name), name), floats([1, 2, 3], SIX));
      if (name !== "raw.bin")
        assert.deepEqual((await echo(typeText([2, 3], "int32"), fixture(name), name)).data, Int32Array.from(SIX));
    });
  }

  it("raw data of another dtype is refused, also where its size fits", async () => {
    const raw = (type, array) => echo(type, array.buffer, "x.bin");
    const [fractions, wide] = [SIX.map((value) => value / 7), BigInt64Array.from(SIX, BigInt)];
    const mistakes = [
      [[2, 3], Int32Array.of(-1, 0, 1, 2, 3, 4), "int32"],
      [["?", 3], wide, "int64"],
      [["?", 3], Float64Array.from(SIX), "float64"],
      [["?", 3], Float64Array.from(fractions), "float64"],
      [typeText(["?"], "int32"), wide, "int64"],
      [typeText(["?"], "int64"), Int32Array.from(SIX), "int32"],
    ];
    for (const [type, array, dtype] of mistakes)
      await assert.rejects(raw(type, array), failure("file", `like ${dtype}`));
    for (const values of [fractions, [0, 0, 0, 0, 0, 0], [0, 1, 0, 1, 0, 1], [Number.NaN, 1, -Infinity, 1, 0, 1]])
      assert.deepEqual((await raw(["?", 3], Float32Array.from(values))).data, Float32Array.from(values));
    assert.deepEqual((await raw(typeText(["?"], "int64"), wide)).data, wide);
  });

  it("binds as params, and says what was converted or passed over", async () => {
    const warningsOf = async (name) => {
      const model = await program({ x: [2, 3] }, ["copy(%x)"], { params: fixture(name) });
      assert.deepEqual(model.params.x, floats([2, 3], SIX));
      return model.warnings.join();
    };
    assert.equal(await warningsOf("bfloat16.safetensors"), "converted from bfloat16 to float32: x");
    assert.match(await warningsOf("with-string.npz"), /left out: note, settings/);
    assert.match(await warningsOf("positional.npz"), /"arr_0" was bound to x/);
    assert.deepEqual(Object.keys(await readTensors(fixture("with-string.npz"))), ["x"]);
  });

  it("is refused where a string stands for a parameter, or arr_0 for one of two", async () => {
    const withParams = (other, name) => program({ x: [2, 3], [other]: [2, 3] }, ["%x"], { params: fixture(name) });
    await assert.rejects(withParams("note", "with-string.npz"), failure("file", '"note" holds strings'));
    await assert.rejects(withParams("y", "positional.npz"), failure("binding", "arr_0", "x, y", "rename"));
  });

  it("an ONNX tensor that is cut short is refused", async () => {
    for (const bytes of [fixture("input_0.pb"), fixture("listed.pb").subarray(0, -3)]) {
      for (let length = 0; length < bytes.length; length++)
        await assert.rejects(readTensor(bytes.subarray(0, length)), failure("file"));
    }
  });

  it("a Core ML model is named, whole or cut", async () => {
    for (const bytes of [fixture("model.mlmodel"), fixture("model.mlmodel").subarray(0, 60)])
      await assert.rejects(load(bytes), failure("file", "Core ML"));
  });
});

describe("conversion", () => {
  const run = async (type, x) => (await (await program({ x: type }, ["copy(%x)"])).run({ x })).outputs[0];
  const tensor = (dtype, data, shape = [data.length]) => ({ dtype, shape, data });

  it("keeps what is not finite, and the ends of each range", async () => {
    const odd = [Number.NaN, -Infinity, 3.4028235e38, 1e-60];
    assert.deepEqual(await run([4], tensor("float64", odd)), floats([4], odd));
    assert.deepEqual(valuesOf(await run(typeText([2], "int8"), tensor("int64", [-128, 127]))), [-128, 127]);
    assert.deepEqual(valuesOf(await run(typeText([1], "float16"), tensor("float32", [65519]))), [0x7bff]);
    assert.deepEqual(valuesOf(await run(typeText([1], "float16"), [65519.9])), [0x7bff]);
  });

  it("refuses what the dtype cannot hold, by every way in", async () => {
    const cases = [
      ["float32", "float64", 1e39],
      ["float16", "float32", 65520],
      ["float16", "int64", 70000n],
      ["bfloat16", "float32", 3.4e38],
      ["int32", "int64", 2n ** 31n],
      ["int32", "float64", 1.5],
      ["int32", "float64", Number.NaN],
      ["int64", "float64", 2 ** 63],
      ["int64", "uint64", 2n ** 63n],
      ["uint8", "int8", -1],
      ["bool", "int64", 2n],
    ];
    for (const [dtype, from, value] of cases) {
      const model = await program({ x: typeText([2], dtype) }, ["%0 = copy(%x)", "copy(%0)"]);
      const refusal = failure("binding", `${dtype} cannot hold`);
      for (const x of [tensor(from, [0, value]), [0, value], tensor(dtype, [0, value])]) {
        assert.throws(() => model.bind({ x }), refusal);
        await assert.rejects(model.run({ x }), refusal);
        await assert.rejects(model.run({}, { set: { "%0": x } }), refusal);
      }
      await assert.rejects(echo(typeText([2], dtype), `[0, ${value}]`), refusal);
    }
  });

  it("adds and drops only axes of one element", async () => {
    const six = (shape) => floats(shape, SIX);
    assert.deepEqual((await run(["?", 2, 3, 1], six([2, 3]))).shape, [1, 2, 3, 1]);
    assert.deepEqual((await run([2, 3], six([1, 2, 3]))).shape, [2, 3]);
    await assert.rejects(run([2, 3], six([3, 2])), failure("binding", "(3, 2)"));
    await assert.rejects(run([4, 2, 3], six([2, 3])), failure("binding", "(2, 3)"));
  });

  it("does not take pixels or quantised weights for floats", () =>
    assert.rejects(run([1], tensor("uint8", [200])), failure("binding", "uint8", "float32")));
});

describe("tables", () => {
  const expected = floats([2, 3], [1.5, -2, 3, 4, 0.25, 1234.5]);
  const forms = {
    plain: "1.5,-2,3\n4,0.25,1234.5",
    "spaces after commas": "1.5, -2, 3\n4, 0.25, 1234.5\n",
    "a byte order mark and CRLF": "\ufeff1.5,-2,3\r\n4,0.25,1234.5\r\n",
    semicolons: "sep=;\n1,5;-2;3\n4;0,25;1.234,5\n",
    tabs: "a\tb\tc\r1,5\t−2\t3\r4\t0,25\t1 234,5\r",
    "aligned columns": "  1.5    -2       3\n    4  0.25  1234.5\n",
    "quoted decimal commas": '"1,5",-2,3\n4,"0,25","1234,5"\n',
    "thousands in quotes": '1.5,-2,3\n4,0.25,"1,234.5"\n',
    "a title, a header and empty rows":
      'Run 3; inputs,,\nExported,2026,\n,,\n"a\n(mm)",b,c\n1.5,-2,3\n\n,,\n4,0.25,1234.5\n,,\n',
    margins: ",a,b,c,\n,1.5,-2,3,\n,4,0.25,1234.5,\n",
    "a column of notes": "a,b,note,c\n1.5,-2,,3\n4,0.25,checked twice,1234.5\n",
    "a fence, wide digits and an accountant's negatives": "```csv\n１．５,(2),3\n4,0.25,1234.5\n```\n",
    "names of rows": "name,a,b,c\nfirst,1.5,-2,3\nsecond,4,0.25,1234.5\n",
  };
  for (const [name, text] of Object.entries(forms)) {
    it(`with ${name}`, async () => {
      for (const shape of [
        [2, 3],
        ["?", 3],
        ["?", "?"],
      ])
        assert.deepEqual(await echo(shape, text), expected);
    });
  }

  it("take the shape that decides between two readings", async () => {
    assert.deepEqual(await echo(["?"], "1,5\n2\n3,25\n"), floats([3], [1.5, 2, 3.25]));
    assert.deepEqual(await echo([2], "1,5\n2,5\n"), floats([2], [1.5, 2.5]));
    assert.deepEqual(await echo(["?", 2], "1,5\n2,5\n"), floats([2, 2], [1, 5, 2, 5]));
    assert.deepEqual(await echo([1, 3], "0,1,2\n7,8,9\n"), floats([1, 3], [7, 8, 9]));
    assert.deepEqual(await echo([2, 3], "0,1,2\n7,8,9\n"), floats([2, 3], [0, 1, 2, 7, 8, 9]));
    assert.deepEqual(await echo(["?", 2, 2], "1 2 3 4\n5 6 7 8"), floats([2, 2, 2], [...SIX, 7, 8]));
  });

  const refusals = [
    ["1,2,3\n4,,6", "line 2, column 2 is empty"],
    ["1,2,3\n4,5", "line 2 has 2 cells"],
    ["1,x,3\n4,5,6", 'line 1, column 2 has "x"'],
    ["x,2,3\n4,5,6", 'line 1, column 1 has "x"'],
    ["#DIV/0!,2,3\n4,5,6", 'line 1, column 1 has "#DIV/0!"'],
    ["a,b,c\n1,2,\n4,5,", "line 2, column 3 is empty"],
    ["1,2,3\n4,5,6\nTotal,7,9", 'line 3, column 1 has "Total"'],
    ["1;2;3\n4;1,234;6", "line 2, column 2", "thousands separator"],
    ["1,5;2;3\n4;5.5;6", "line 2, column 2", "line 1, column 1", "decimal comma"],
    ["0,1,2\n4,5,6", "line 1", "pandas"],
    ['1,2,3\n4,"5,6', "line 2", "quotation mark"],
    ["a,b,c\n", "no numbers"],
  ];
  for (const [text, ...words] of refusals)
    it(`refuse ${JSON.stringify(text)}`, () => assert.rejects(echo(["?", 3], text), failure("file", ...words)));

  it("of one column lose no row, and take no index for a number", async () => {
    assert.deepEqual(await echo(["?"], ",0\n0,5\n1,7\n2,9\n"), floats([3], [5, 7, 9]));
    await assert.rejects(echo(["?"], "0,5\n1,7\n2,9\n"), failure("file", "line 1", "decimal commas", "index"));
    await assert.rejects(echo(["?"], 'a\n1\n""\n2\n'), failure("file", "line 3 is empty"));
    await assert.rejects(echo(["?"], "1.5f\n2\n"), failure("file", "line 1", "1.5f"));
    await assert.rejects(echo(["?", 2], "1,5\n2,6\n3,7\n4"), failure("file", "line 4"));
  });

  it("have a limit", () => assert.rejects(echo(["?"], "1\n".repeat(2 ** 21 + 1)), failure("limit", "lines", ".npy")));

  it("are never transposed or laid along a guessed axis", async () => {
    await assert.rejects(echo([2, 3], "1,2\n3,4\n5,6"), failure("binding", "3 rows of 2", "transposed"));
    await assert.rejects(echo(["?", "?"], "1\n2\n3"), failure("file", "(1, 3) or (3, 1)"));
  });
});

describe("JSON and raw data", () => {
  it("JSON is nested, flat, described or named, with Python's NaN and every digit", async () => {
    const texts = [
      "[[1,2,3],[4,5,6]]",
      "[1,2,3,4,5,6e0]",
      '{"shape":[2,3],"data":[1,2,3,4,5,6]}',
      '{"note":"a","x":[[1,2,3],[4,5,6]]}',
    ];
    for (const text of texts) assert.deepEqual(await echo(["?", 3], text), floats([2, 3], SIX));
    assert.deepEqual(valuesOf(await echo([3], "[NaN, -Infinity, true]")), [Number.NaN, -Infinity, 1]);
    assert.deepEqual(valuesOf(await echo(typeText([1], "int64"), "[9007199254740993]")), [2n ** 53n + 1n]);
    await assert.rejects(echo([2, 2], "[[1,2],[3,null]]"), failure("file", "[1][1]", "null"));
    await assert.rejects(echo([2], "[1,\n2 3]"), failure("file", "JSON", "line 2"));
  });

  it("raw data may begin like another format, and must fill the shape", async () => {
    const ids = BigInt64Array.of(640n, 272n);
    assert.deepEqual((await echo(typeText([1, "?"], "int64"), ids.buffer, "ids.bin")).data, ids);
    await assert.rejects(echo([2, 3], Float64Array.from(SIX).buffer, "x.bin"), failure("file", "48 bytes", "64 bits"));
    assert.deepEqual(await echo(["?", 3], fixture("float64.npy"), "x.bin"), floats([2, 3], SIX));
  });

  it("readTensor takes them without a model", async () => {
    assert.deepEqual(await readTensor(fixture("savetxt.txt")), await readTensor(fixture("float64.npy")));
    const type = { dtype: "float32", shape: [1, 2, 3] };
    for (const name of ["raw.bin", "int64.npy", "input_0.pb"])
      assert.deepEqual(await readTensor(fixture(name), { name, type }), floats([1, 2, 3], SIX));
  });
});
