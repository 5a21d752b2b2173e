// What a load and a first run save, and that the saving changes no value.
import assert from "node:assert/strict";
import { before, it } from "node:test";
import * as api from "relayscope";
import { failure, floats, program, valuesOf } from "./support/programs.mjs";
import { field } from "./support/protobuf.mjs";

const { init, load, memoryUsage } = api;
const MB = 2 ** 20;
const ELEMENT_TYPES = { uint8: 2, bool: 9 };

before(() => init({ threads: 1 }));

const patterned = (length, seed) => Uint8Array.from({ length }, (_, i) => (i * 7 + (i >> 8) + seed) % 251);

/** Its one axis is a packed list of a varint, which is how `field` writes a length. */
function initializer(name, dtype, length, ...storage) {
  const extent = field(1, Buffer.alloc(length)).subarray(1, -length);
  return field(5, field(1, extent), [16, ELEMENT_TYPES[dtype]], ...storage, field(8, name));
}

/** A model whose outputs are its initializers. */
function modelOf(initializers) {
  const outputs = Object.keys(initializers).map((name) => field(12, field(1, name)));
  return Buffer.concat([Buffer.from([8, 8]), field(7, ...Object.values(initializers), ...outputs), field(8, [16, 13])]);
}

it("external data is not held beside its tensors while it loads", async () => {
  const length = 4 * MB;
  const entry = (key, value) => field(13, field(1, key), field(2, String(value)));
  const parts = Array.from({ length: 10 }, (_, k) => [
    `w${k}`,
    initializer(`w${k}`, "uint8", length, entry("location", "data"), entry("offset", k * length + 1), [112, 1]),
  ]);
  const data = new Uint8Array(10 * length + 1);
  for (let k = 0; k < 10; k++) data.fill(k + 1, k * length + 1);
  const model = await load(modelOf(Object.fromEntries(parts)), { externalData: { data } });
  for (let k = 0; k < 10; k++) assert.deepEqual(model.params[`w${k}`].data, new Uint8Array(length).fill(k + 1));
  assert.ok(memoryUsage().heap < 80 * MB, `40 MB of weights took ${memoryUsage().heap / MB} MB`);
  model.dispose();
});

it("raw data of any size arrives whole, wherever in the file it lies", async () => {
  const lengths = [70001, 3, 16383, 16384, 16385, 100, 40000, 32768, 9000, 9000, 200000];
  const expected = Object.fromEntries(lengths.map((length, k) => [`w${k}`, patterned(length, k)]));
  const stored = Object.entries(expected).map(([name, data]) => [
    name,
    initializer(name, "uint8", data.length, field(9, data)),
  ]);
  const flags = patterned(50000, 1);
  const file = modelOf({ flags: initializer("flags", "bool", 50000, field(9, flags)), ...Object.fromEntries(stored) });
  // A view that begins part of the way into its buffer.
  const model = await load(Buffer.concat([Buffer.alloc(5), file]).subarray(5));
  for (const [name, data] of Object.entries(expected)) assert.deepEqual(model.params[name].data, data, name);
  assert.deepEqual(
    valuesOf(model.params.flags),
    Array.from(flags, (byte) => Number(byte > 0)),
  );
  model.dispose();
  for (const kept of [20000, 60000, file.length - 100000]) {
    await assert.rejects(load(file.subarray(0, kept)), failure("file", "cut short"));
  }
});

it("a convolution's weights are packed in the first run, and shared by other shapes", async () => {
  const [channels, filters] = [515, 523];
  const weight = (filter, channel) => ((channel * 3 + filter * 5) % 17) - 8;
  const w = Array.from({ length: filters * channels }, (_, i) => weight(Math.floor(i / channels), i % channels));
  const pixel = Array.from({ length: channels }, (_, i) => (i % 5) - 2);
  const sums = Array.from({ length: filters }, (_, filter) =>
    pixel.reduce((sum, value, channel) => sum + value * weight(filter, channel), 0),
  );
  const shape = [filters, channels, 1, 1];
  const model = await program({ x: ["?", channels, 1, 1], w: shape }, ["nn.conv2d(%x, %w)"], {
    params: { w: floats(shape, w) },
  });
  const start = memoryUsage().used;
  for (let batch = 1; batch <= 3; batch++) {
    const trace = await model.run({ x: new Array(batch).fill(pixel).flat() });
    assert.deepEqual(valuesOf(trace.outputs[0]), new Array(batch).fill(sums).flat());
    trace.dispose();
    assert.equal(Math.round((memoryUsage().used - start) / MB), 1);
  }
  model.dispose();
});

it("both entry points share one runtime, and bundling keeps the names of exports", async () => {
  const forPages = await import("../dist/lib/index.js");
  assert.equal(forPages.load, load);
  for (const [name, value] of Object.entries(api)) if (typeof value === "function") assert.equal(value.name, name);
});
