// A reference may be ONNX's test data or text, and a folder may hold other things.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { it } from "node:test";
import { decodeLink, loadFile } from "relayscope";
import { fails, jsonOf, relayscope, succeeds } from "./support/command.mjs";
import { scratchFolder } from "./support/files.mjs";
import { failure, programText } from "./support/programs.mjs";

/** A TensorProto of float32 (2): dims, data_type, name and raw_data. */
const proto = (values, name = "") =>
  Buffer.from([
    8,
    2,
    16,
    1,
    66,
    name.length,
    ...Buffer.from(name),
    74,
    8,
    ...Buffer.from(Float32Array.from(values).buffer),
  ]);

function folderOf(context, files) {
  const cwd = scratchFolder(context);
  const model = programText({ a: [2], b: [2] }, ["%0 = subtract(%a, %b)", "%1 = multiply(%a, %b)", "(%0, %1)"]);
  const inputs = { "set/input_0.pb": proto([5, 7]), "set/input_1.pb": proto([1, 2]) };
  for (const [name, contents] of Object.entries({ "m.relay": model, ...inputs, ...files })) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), contents);
  }
  return { cwd };
}

function verdictsOf(line, options) {
  const { stdout, stderr } = relayscope(`compare m.relay ${line} --json`.split(" "), options);
  return JSON.parse(stdout).rows?.map(({ name, verdict }) => `${name} ${verdict}`) ?? assert.fail(stderr);
}

it("ONNX's test data goes by its names, and else by its places", async (context) => {
  const options = folderOf(context, {
    "set/output_0.pb": proto([4, 5], "renamed since"),
    "set/output_1.pb": proto([5, 15]),
    "set/notes.csv": "who,what\nme,that\n",
    "set/salaries.csv": "1,2\n3,4\n",
    "named/output_0.pb": proto([5, 14], "%1"),
  });
  assert.deepEqual(verdictsOf("set", options), ["%0 same", "%1 differs"]);
  assert.deepEqual(verdictsOf("named/output_0.pb --input set", options), ["%1 same"]);
  assert.match(succeeds(["link", "m.relay", "--reference", "set"], options).stderr, /First difference at %1/);
  const { reference } = await decodeLink(jsonOf(["link", "m.relay", "--reference", "set"], options).url);
  assert.ok(reference.files.every(({ name }) => name.endsWith(".pb")));
  writeFileSync(join(options.cwd, "set/output_1.pb"), proto([5, 14]).subarray(0, -1));
  fails(["compare", "m.relay", "set"], /output_1\.pb.*cut short/, options);
});

it("text takes the type of its node", (context) => {
  const options = folderOf(context, {
    "tables/0.csv": "first;second\n4,0;5,0\n",
    "tables/1.csv": "5\n15\n",
    "0.txt": "# difference\n4.000e+00 5.000e+00\n",
    "all.json": JSON.stringify({ a: [5, 7], b: [1, 2], "%1": [5, 14], note: "run 3" }),
  });
  assert.deepEqual(verdictsOf("tables --input set", options), ["%0 same", "%1 differs"]);
  assert.deepEqual(verdictsOf("0.txt --input set", options), ["%0 same"]);
  assert.deepEqual(verdictsOf("all.json", options), ["%1 same"]);
});

it("a Core ML folder is named as one", async (context) => {
  const options = folderOf(context, { "M.mlpackage/weight.bin": "1234", "M.mlmodelc/coremldata.bin": "1234" });
  fails(["show", "M.mlpackage/"], /Core ML/, options);
  fails(["compare", "m.relay", "M.mlmodelc", "--fill", "0"], /Core ML/, options);
  await assert.rejects(loadFile(join(options.cwd, "M.mlpackage")), failure("file", "Core ML"));
});
