// Dumps that TVM 0.19's debug executor wrote (tests/fixtures/dumps/record.py), and the keys of earlier releases.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  compare,
  load,
  readCompared,
  readDump,
  readReference,
  readReferencePath,
  readTensors,
  writeTensors,
} from "relayscope";
import { assertTensorClose, root, scratchFolder } from "./support/files.mjs";
import { failure } from "./support/programs.mjs";

const GRAPH = "_tvmdbg_graph_dump.json";
const TENSORS = "output_tensors.params";
const fixture = (name) => readFileSync(join(root, "tests/fixtures/dumps", name));
const filesOf = (build, fault = "sound") => ({
  [GRAPH]: fixture(`${build}.json`),
  [TENSORS]: fixture(`${build}-${fault}.params`),
});
const namesOf = (rows) => rows.map((row) => row.name);

async function traceOf(network, options, changes = {}, passes = []) {
  const model = passes.reduce((source, pass) => source.apply(pass), await load(fixture(`${network}.relay`)));
  return model.run({ ...(await readTensors(fixture(`${network}.npz`))), ...changes }, options);
}

// For each weight, the node that reads it, and the last node of the first kernel to show its fault.
const BUILDS = {
  "branches-O0": { right: ["%5", "%5"], keys: ["%20", "%20"] },
  "branches-O3": { right: ["%5", "%8"], keys: ["%20", "%20"] },
  "branches-unbound": { right: ["%5", "%5"], keys: ["%20", "%20"] },
  "integers-O1": { first: ["%1", "%4"], second: ["%5", "%6"] },
  "integers-O3": { first: ["%1", "%4"], second: ["%5", "%6"] },
  "residual-O0": { right: ["%1", "%1"], inner: ["%6", "%6"] },
  "residual-O3": { right: ["%1", "%5"], inner: ["%6", "%10"] },
  "residual-vnni": { right: ["%1", "%5"], inner: ["%6", "%10"] },
};

for (const [build, faults] of Object.entries(BUILDS)) {
  test(`${build}: the sound dump agrees, and a fault is found in its kernel and nowhere else`, async () => {
    const trace = await traceOf(build.split("-")[0]);
    const sound = await compare(trace, await readDump(filesOf(build)));
    assert.equal(sound.first, null, sound.summary);
    assert.equal(sound.rows.at(-1).name, "output");
    for (const [weight, [reader, last]] of Object.entries(faults)) {
      const dump = await readDump(filesOf(build, weight));
      const { first, rows, summary } = await compare(trace, dump);
      assert.equal(first, last, summary);
      assert.ok(rows.find((row) => !row.ok).covers.includes(reader));
      assert.deepEqual(namesOf(rows), namesOf(sound.rows), "the same kernels match after the values part");
      const isolated = await compare(trace, dump, { isolate: true });
      assert.deepEqual(namesOf(isolated.rows.filter((row) => !row.ok)), [last]);
    }
  });
}

for (const passes of [["FuseOps"], ["SimplifyInference", "FoldConstant", "FuseOps"]]) {
  for (const [build, faults] of Object.entries(BUILDS)) {
    test(`${build}, against the model after ${passes.join(", ")}: the same kernels are at fault`, async () => {
      const [network] = build.split("-");
      const [plain, fused] = [await traceOf(network), await traceOf(network, {}, {}, passes)];
      for (const fault of ["sound", ...Object.keys(faults)]) {
        const dump = await readDump(filesOf(build, fault));
        const faulty = async (trace) => {
          const { rows, outputs } = await compare(trace, dump, { isolate: true });
          assert.equal(outputs.length, 1);
          return rows.filter(({ ok }) => !ok).map(({ name, kernel }) => [name, kernel]);
        };
        assert.deepEqual(await faulty(fused), await faulty(plain), fault);
      }
    });
  }
}

test("a kernel that ends inside a quantised sum or join is not compared, and the next row answers for it", async () => {
  const { rows, unmatched } = await compare(await traceOf("residual"), await readDump(filesOf("residual-O3")));
  assert.equal(unmatched.filter((key) => key.includes("conv2d")).length, 2);
  assert.deepEqual(rows[0].covers, ["%0", "%1", "%2", "%3", "%4", "%5"]);
});

test("int8 that the compiler moved to uint8 is moved back", async () => {
  const trace = await traceOf("residual");
  const dump = await readDump(filesOf("residual-vnni"));
  const row = (await compare(trace, dump)).rows.find(({ reading }) => reading.centered);
  const stored = dump.nodes.flatMap(({ outputs }) => outputs).find(({ key }) => key === row.key).tensor;
  assert.equal(stored.dtype, "uint8");
  assertTensorClose(readCompared(trace, dump, row).theirs, trace.get(row.name));
});

test("a kernel names the nodes that it covers, and its blocks are undone", async () => {
  const trace = await traceOf("branches");
  const dump = await readDump(filesOf("branches-O3", "right"));
  const { rows, summary, reasons } = await compare(trace, structuredClone(dump));
  assert.match(
    summary,
    /First difference at %8 \(tanh\), in a kernel that begins at %4: .*; \d+ of 25 nodes were compared, and \d+ of the other side's tensors matched nothing\./,
  );
  assert.ok(Object.values(reasons).some((reason) => reason.includes("%2 rescaled")));
  const stem = rows.find((row) => row.name === "%3");
  assert.match(stem.kernel, /conv2d_NCHWc/);
  assert.match(stem.reading.theirLayout, /^NCHW\dc$/);
  assertTensorClose(readCompared(trace, dump, stem).theirs, trace.get("%3"));
});

test("a zero point that the compiler took off is put back", async () => {
  const trace = await traceOf("integers");
  const dump = await readDump(filesOf("integers-O3"));
  const row = (await compare(trace, dump)).rows.find(({ name }) => name === "%4");
  assert.ok(row.reading.centered);
  assert.deepEqual([...readCompared(trace, dump, row).theirs.data], [...trace.get("%4").data]);
});

test("another input is named as the cause, and only kept nodes are compared", async () => {
  const x = { dtype: "float32", shape: [1, 4, 4, 4], data: new Float32Array(64).map((_, index) => Math.sin(index)) };
  const dump = await readDump(filesOf("branches-O0"));
  const other = await compare(await traceOf("branches", {}, { x }), dump);
  assert.deepEqual([other.first, namesOf(other.parameters)], ["%1", ["x"]]);
  assert.match(other.summary, /x is not the same on both sides/);
  const kept = await compare(await traceOf("branches", { keep: ["%5", "%20"] }), dump);
  assert.deepEqual([kept.first, namesOf(kept.rows)], [null, ["%5", "%20", "output"]]);
});

test("any one tensor that is spoilt is reported, though the later ones agree", async () => {
  const trace = await traceOf("branches");
  const dump = await readDump(filesOf("branches-O3"));
  for (const { name, key } of (await compare(trace, dump)).rows) {
    const spoilt = structuredClone(dump);
    spoilt.nodes.flatMap(({ outputs }) => outputs).find((output) => output.key === key).tensor.data[2] += 0.5;
    assert.equal((await compare(trace, spoilt)).first, name);
  }
});

/** The dump as an earlier release would have saved it. */
async function asRelease(files, keyOf, overwrites = false) {
  const graph = JSON.parse(files[GRAPH]);
  const entries = Object.entries(await readTensors(files[TENSORS]))
    .map(([key, tensor]) => [...key.match(/^(.*)____topo-index:(\d+)____output-num:(\d+)$/).slice(1), tensor])
    .sort((left, right) => left[1] - right[1] || left[2] - right[2]);
  const buffers = new Map();
  for (const [entry, [, , , { data }]] of overwrites ? entries.entries() : []) {
    const storage = graph.attrs.storage_id[1][entry];
    const bytes = new Uint8Array(data.buffer);
    for (const earlier of buffers.get(storage) ?? []) earlier.set(bytes.subarray(0, earlier.length));
    buffers.set(storage, [...(buffers.get(storage) ?? []), bytes]);
  }
  const record = Object.fromEntries(
    entries.map(([name, index, output, tensor]) => [keyOf(name, Number(index), output), tensor]),
  );
  return { ...files, [TENSORS]: writeTensors(record, "params") };
}

const key06 = (name, index, output) => `${name}_${output}__${((index + 1) * 1.7e-6).toExponential(6)}`;
const key08 = (name, _, output) => `${name}____${output}`;

test("the keys of TVM 0.6 to 0.8 give the same answers", async () => {
  const trace = await traceOf("branches");
  for (const keyOf of [key06, key08]) {
    for (const [fault, first] of [
      ["sound", null],
      ["right", "%5"],
      ["keys", "%20"],
    ]) {
      const dump = await readDump(await asRelease(filesOf("branches-O0", fault), keyOf));
      assert.equal((await compare(trace, dump)).first, first);
    }
  }
});

test("a tensor whose buffer was used again before it was saved is left out, not reported", async () => {
  const trace = await traceOf("branches");
  for (const build of ["branches-O0", "branches-O3"]) {
    const { first, rows, reasons } = await compare(trace, await readDump(await asRelease(filesOf(build), key06, true)));
    assert.deepEqual([first, rows.at(-1).name], [null, "output"]);
    assert.ok(Object.values(reasons).some((reason) => reason.includes("overwritten")));
  }
});

test("a dump is found in its folder, and among other files", async (context) => {
  const folder = scratchFolder(context);
  mkdirSync(join(folder, "_tvmdbg_device_CPU_0"));
  const files = { ...filesOf("integers-O3"), "_tvmdbg_execution_trace.json": "{}", [`._${GRAPH}`]: "\0" };
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(folder, "_tvmdbg_device_CPU_0", name), bytes);
  assert.deepEqual(await readReferencePath(folder), await readDump(filesOf("integers-O3")));
});

test("what is wrong with a dump is said", async () => {
  const files = filesOf("integers-O3");
  const text = (content) => new TextEncoder().encode(content);
  await assert.rejects(readDump({ [GRAPH]: files[GRAPH] }), failure("file", "needs output_tensors.params"));
  await assert.rejects(readReference({ [TENSORS]: files[TENSORS] }), failure("file", `give ${GRAPH} with it`));
  await assert.rejects(
    readDump({ ...files, [GRAPH]: files[GRAPH].subarray(0, 99) }),
    failure("file", GRAPH, "not JSON"),
  );
  await assert.rejects(
    readDump({ ...files, [GRAPH]: text('{"nodes": [null]}') }),
    failure("file", "not a debug executor's"),
  );
  await assert.rejects(
    readDump({ ...files, [GRAPH]: fixture("branches-O3.json") }),
    failure("file", "not from the same run"),
  );
  await assert.rejects(readDump({ ...files, [`b/${GRAPH}`]: files[GRAPH] }), failure("file", "several dumps"));
  await assert.rejects(
    compare(await traceOf("branches"), await readDump(files)),
    failure("name", "nothing can be compared", "same network"),
  );
});
