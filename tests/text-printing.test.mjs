// Printed text reads back as the same program, bit for bit.
import assert from "node:assert/strict";
import { test } from "node:test";
import { outputsOf, printed, seededRandom, textFixture, withModel } from "./support/text.mjs";

const ODD_NAMES = [
  "a",
  "a",
  "a.0",
  "/a/b:0",
  "3",
  "v3",
  "a b",
  "a, b)",
  "x*/y",
  "",
  "_",
  "é",
  "a\u00a0b",
  "a: b",
  'q"',
  "a\nb",
];
const quoted = (name) =>
  `%"${[...Buffer.from(name)].map((byte) => `\\x${byte.toString(16).padStart(2, "0")}`).join("")}"`;

/** A well-typed program over float32 scalars, with every kind of scope, odd names, reused numbers and unused lines. */
function randomProgram(random) {
  const literal = () => `${Math.fround((random.next() / 2 ** 31 - 1) * 10 ** (random.below(9) - 4))}f`;
  const scope = (outer, depth) => {
    const known = [...outer];
    const operand = () => (random.below(4) ? random.pick(known) : literal());
    const inner = (...more) => scope([...known, ...more], depth - 1);
    const name = () => quoted(random.pick(ODD_NAMES));
    const flat = [
      () => `${random.pick(["add", "subtract", "maximum"])}(${operand()}, ${operand()})`,
      () => `clip(negative(${operand()}), a_min=-1e3f, a_max=${random.next() / 7}f)`,
      () => `(${operand()}, ${operand()}).${random.below(2)}`,
      () => `ref_read(ref(${operand()}))`,
      operand,
    ];
    const nested = [
      () => `if (less(${operand()}, ${operand()})) { ${inner()} } else { ${inner()} }`,
      (parameter) => `(fn (${parameter}: float32) { ${inner(parameter)} })(${operand()})`,
      (field) => `match (Full(${operand()})) { Empty => { ${inner()} }, Full(${field}) => { ${inner(field)} } }`,
      (variable) => `(let ${variable} = ${operand()}; ${inner(variable)})`,
    ];
    const value = () => random.pick(depth > 0 && random.below(3) === 0 ? nested : flat)(name());
    const statements = Array.from({ length: random.below(5) }, () => {
      const [keyword, target] = random.below(3) ? ["", `%${random.below(12)}`] : ["let ", name()];
      const statement = `${keyword}${target} = ${value()};`;
      known.push(target);
      return statement;
    });
    return [...statements, value()].join("\n");
  };
  return `type Box[A] { Full(A), Empty }\ndef @main(%x: float32) {\n${scope(["%x"], 3)}\n}`;
}

test("random programs compute the same after printing, and print the same again", async () => {
  for (let seed = 0; seed < 300; seed++) {
    const source = randomProgram(seededRandom(seed));
    const options = { types: seed % 2 === 0 };
    const text = await printed(source, options);
    assert.deepEqual(await outputsOf(text, { x: 0.3 }), await outputsOf(source, { x: 0.3 }), `seed ${seed}`);
    assert.equal(await printed(text, options), text, `seed ${seed}`);
  }
});

test("text that TVM printed comes out as it went in, but for what was in its metadata", async () => {
  const original = textFixture("network").replace("meta[runtime.BoxInt][0]", "2").split("\n");
  const again = (await printed(textFixture("network"))).split("\n");
  for (const line of [0, 1, 2, 3, 4, 6, 8, 9, 10, 11, 12, 13, 14]) assert.equal(again[line], original[line]);
});

test("a parameter is still found by its name, whatever that is", async () => {
  const names = [...new Set(ODD_NAMES)].filter((name) => name !== "");
  const source = `def @main(${names.map((name) => `${quoted(name)}: int32`)}) { (${names.map(quoted)}) }`;
  const text = await printed(source);
  const inputs = Object.fromEntries(names.map((name, index) => [name, index]));
  assert.deepEqual((await outputsOf(text, inputs)).flat(), [...names.keys()]);
  assert.match(text, /%v\/a\/b:0: int32.*%a b: int32.*%"a, b\)": int32/);
});

/** One of TVM's tensor records, for a float32 scalar with those bits. */
function scalarRecord(bits) {
  const record = Buffer.alloc(44);
  record.writeBigUInt64LE(0xdd5e40f096b4a13fn, 0);
  record.writeInt32LE(1, 16);
  record.set([2, 32, 1, 0, 4], 28);
  record.writeUInt32LE(bits, 40);
  return record.toString("base64");
}

/** `meta[relay.Constant][k]` for each of `bits`, and absent for a null. */
function withTable(body, bits) {
  const nodes = [
    { type_key: "" },
    { type_key: "Map", keys: ["relay.Constant"], data: [2] },
    { type_key: "Array", data: bits.map((one, k) => (one === null ? 0 : k + 3)) },
    ...bits.map((_, k) => ({ type_key: "relay.Constant", attrs: { data: String(k) } })),
  ];
  return `${body}\n#[metadata]\n${JSON.stringify({ root: 1, nodes, b64ndarrays: bits.map((one) => scalarRecord(one ?? 0)) })}`;
}

test("floats keep their bits: NaN payloads, signed zeros, denormals and near-limits", async () => {
  const random = seededRandom(1);
  const bits = [0x7fc00000, 0xffc00000, 0x7fc00123, 0x80000000, 1, 0x7f7fffff, 0x7f7fffee, 0xff800000];
  bits.push(...Array.from({ length: 500 }, random.next));
  const text = await printed(withTable(`(${bits.map((_, k) => `meta[relay.Constant][${k}]`)})`, bits));
  await withModel(text, async (model) => {
    const trace = await model.run({});
    assert.deepEqual(
      trace.outputs.map(({ data }) => new Uint32Array(data.buffer, data.byteOffset)[0]),
      bits,
    );
    trace.dispose();
  });
});

test("an absent constant stays absent, under its name, beside others that have a table", async () => {
  const body = "(meta[relay.Constant][0], meta[relay.Constant][2] /* ty=Tensor[(2), int8] */)";
  const text = await printed(withTable(body, [0x7fc00123, null, null]), { types: false });
  assert.match(text, /#\[metadata\]/);
  assert.deepEqual(await outputsOf(text, { "meta[relay.Constant][2]": [4, 5] }), [[NaN], [4, 5]]);
  await assert.rejects(outputsOf(text), /meta\[relay\.Constant\]\[2\]/);
});

test("calls that cannot be run keep their names and attributes", async () => {
  const calls = [
    '"com.example Op"(%x, mode="a\\x01", sizes=[1, 2.5f])',
    "cumsum(%x, meta[relay.attrs.ScanopAttrs][0])",
  ];
  for (const call of calls) assert.ok((await printed(`def @main(%x: float32) { ${call} }`)).includes(call));
});
