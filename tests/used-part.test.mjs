// What a link and an exported page hold of a scene: all that its run uses, and nothing else.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import * as library from "relayscope";
import { succeeds } from "./support/command.mjs";
import { externalModel, modelPath, root, scratchFolder } from "./support/files.mjs";
import { plainScene } from "./support/scenes.mjs";
import { assertNoSecret, floats, secret } from "./support/secrets.mjs";

const { decodeLink, decodePage, SceneComparer, SceneRunner, usedPart, writeTensor, writeTensors } = library;
await library.init();

const text = `def @main(%x: Tensor[(2), float32], %w: Tensor[(2), float32]) {
  %0 = multiply(%x, %w);
  negative(%0)
}
`;
const [x, w, product] = [floats(1, 2), floats(3, 4), floats(3, 8)];
const template = '<script type="text/plain" id="relayscope-scene"></script>';

const contents = new Map();
const read = async ({ sha256 }) => contents.get(sha256);

async function fileOf(name, data, more) {
  const bytes = Buffer.from(data);
  const sha256 = await library.sha256Of(bytes);
  contents.set(sha256, bytes);
  return { name, size: bytes.length, sha256, convert: true, ...more };
}

const npy = (name, tensor, more) => fileOf(name, writeTensor(tensor), more);
const sceneOf = (parts) => ({ ...plainScene(text), ...parts });
const named = (name, tensors, more) => fileOf(name, writeTensors(tensors, name.split(".").at(-1)), more);

async function outcomeOf(scene) {
  const run = await new SceneRunner(read).run(scene);
  const comparison = scene.reference && (await new SceneComparer(read).compare(scene, run));
  const verdicts = comparison?.rows.map(({ name, verdict }) => `${name} ${verdict}`);
  return { run, comparison, shown: { output: [...run.trace.outputs[0].data], verdicts } };
}

async function sharedForms({ scene }) {
  const link = await library.encodeLink(await library.withSmallFiles(scene, read));
  const page = await library.encodePage(template, scene, read);
  [link, page].forEach(assertNoSecret);
  return [await decodeLink(link), await decodePage(page)];
}

/** Gives the scene of the link, whose run and comparison it has checked, as it has the page's. */
async function share(parts, output = [-3, -8]) {
  const scene = sceneOf(parts);
  const { run, comparison, shown } = await outcomeOf(scene);
  assert.deepEqual(shown.output, output);
  const forms = await sharedForms(await usedPart(scene, read, { run, comparison }));
  for (const form of forms) assert.deepEqual((await outcomeOf(form)).shown, shown);
  return forms[0];
}

const namesOf = ({ files }) => files.map(({ name }) => name);

test("files that are unused, refused or overridden stay behind", async () => {
  const files = [
    await named("secret-unused.npz", { other: secret }),
    await fileOf("secret.onnx.data", secret.data.buffer.slice(1)),
    await named("secret-earlier.npz", { w: secret }),
    await named("later.npz", { w }),
    await npy("secret-typed-over.npy", secret, { parameter: "x" }),
  ];
  assert.deepEqual(namesOf(await share({ files, inputs: { x } })), ["later.npz"]);
});

test("of two files with one name, only the one that wins goes in", async () => {
  const files = [
    await named("w.npz", { w: secret }),
    await named("w.npz", { w }),
    await npy("x.npy", secret),
    await npy("x.npy", x),
  ];
  assert.deepEqual(namesOf(await share({ files })), ["w.npz", "x.npy"]);
});

test("a file that is partly used is cut down, in each format", async () => {
  const tensors = { kernel: w, x: secret, w: secret, secret_state: secret };
  const json = await fileOf("all.json", '{"kernel": [3, 4], "secret": [1234.5678], "note": "secret"}');
  const files = await Promise.all(["all.npz", "all.params", "all.safetensors"].map((name) => named(name, tensors)));
  for (const file of [...files, json]) await share({ files: [file], inputs: { x }, rename: { kernel: "w" } });
  await share({ files: [await named("one.npz", { w, secret }, { parameter: "w" })], inputs: { x } });
});

test("a file that is only named is the one that its sender has", async () => {
  const model = "def @main(%w: Tensor[(20000), float32]) { sum(%w) }";
  const file = await named("large.npz", { w: floats(...Array(20000).fill(1)), secret });
  const { files } = await share({ model, files: [file] }, [20000]);
  assert.deepEqual(files, [file]);
});

test("an array keeps the parameter that was the only one left for it", async () => {
  await share({
    files: [await named("secret.npz", { w: secret }), await npy("secret-folder/photo.npy", x)],
    inputs: { w },
  });
});

test("an array without a name keeps the parameter that was the only one that it fitted", async () => {
  const overridden = await named("secret.npz", { w: secret });
  const spare = floats(...secret.data, 1);
  for (const file of [await named("a.npz", { arr_0: x }), await named("a.npz", { arr_0: x, arr_1: spare })])
    await share({ files: [overridden, file], inputs: { w } });
});

test("an unused array is not taken for another file of its name", async () => {
  const files = [await npy("a.npy", x, { parameter: "x" }), await npy("a.npy", floats(...secret.data, 1))];
  await share({ files, inputs: { w } });
});

test("a tensor that is renamed to nothing is not meant for a parameter called v", async () => {
  const file = await named("a.npz", { x, secret: floats(1, 2, 3) });
  const scene = sceneOf({ model: text.replaceAll("%w", "%v"), files: [file], rename: { secret: "" } });
  assert.deepEqual((await outcomeOf(scene)).run.misfits, []);
});

test("inputs, renames, edits and settings for names that the model lacks stay behind", async () => {
  const edits = [{ kind: "zero", node: "%0", axis: 0, index: 0 }];
  const scene = await share(
    {
      inputs: { x, w, secret },
      rename: { secret_key: "w", x: "secret_parameter" },
      edits: [...edits, { kind: "replace", node: "secret_node", tensor: secret }],
      waiting: [{ module: 1, until: ["secret"], edits: [{ kind: "replace", node: "%0", tensor: secret }] }],
      selection: "secret",
      view: { "tensor.node": "secret", "inputs.pad": "secret", "graph.open": '["/secret/0","%0"]', drawer: "health" },
    },
    [-0, -8],
  );
  assert.deepEqual([scene.edits, scene.view], [edits, { "graph.open": '["%0"]', drawer: "health" }]);
});

test("only the chosen module of a log goes in, and a text with comments stays whole", async () => {
  const log = `[12:00] /home/secret/build.py\n${text.replaceAll("%w", "%secret")}After the secret pass:\n${text}secret done\n`;
  const inputs = { x, w };
  const scene = await share({ model: log, module: 1, inputs });
  assert.deepEqual([scene.model, scene.module], [text, undefined]);
  await share({ model: await fileOf("secret/build.log", log), module: 1, inputs });
  assert.equal((await share({ model: `// Why?\n${text}`, inputs })).model, `// Why?\n${text}`);
});

test("a URL loses what may be a key to it", async () => {
  const urlOf = async (url, size) => {
    const file = { ...(await npy("w.npy", w, { url })), ...(size && { size }) };
    return (await share({ files: [file], inputs: { x } })).files[0].url;
  };
  const url = "https://example.org/w.npy";
  assert.equal(await urlOf(`${url}?download=true#secret`), `${url}?download=true`);
  assert.equal(await urlOf(`${url}?token=secret`), undefined);
  assert.equal(await urlOf("https://me:secret@example.org/w.npy;id=secret?secret&raw=1", 1e6), `${url}?raw=1`);
});

test("a reference keeps what was compared, without its folders", async () => {
  const files = [
    await npy("secret/run/0.npy", product),
    await npy("secret/run/secret.npy", secret),
    await fileOf("secret/secret.csv", "1234.5678,2\n"),
    await named("secret/more.npz", { result: floats(-3, -9), secret }),
    await npy("secret/weight.npy", w),
  ];
  const rename = { result: "output", "secret/weight": "w" };
  const { reference } = await share({ inputs: { x, w }, reference: { files, rename } });
  assert.deepEqual(
    [namesOf(reference), reference.rename],
    [["0.npy", "more.npz", "weight.npy"], { result: "output", weight: "w" }],
  );
  const json = await fileOf("all.json", '{"%0": [3, NaN], "secret": [1234.5678], "note": "secret"}');
  await share({ inputs: { x, w }, reference: { files: [json], rename: {} } });
});

test("a reference keeps a pair that omits a folder, or whose key begins its file's path", async () => {
  const result = floats(-3, -9);
  for (const file of [await npy("secret/result.npy", result), await named("results/all.npz", { result })]) {
    const { reference } = await share({ inputs: { x, w }, reference: { files: [file], rename: { result: "output" } } });
    assert.deepEqual(reference.rename, { result: "output" });
  }
});

test("a reference goes without its strings", async () => {
  const file = await fileOf("all.npz", readFileSync(join(root, "tests/fixtures/saved/with-string.npz")));
  const { reference } = await share({ inputs: { x, w }, reference: { files: [file], rename: { x: "output" } } });
  assert.doesNotMatch(Buffer.from(reference.files[0].bytes).toString("latin1"), /note|settings/);
});

test("a reference that the first release cannot read takes version 2", async () => {
  const files = [await npy("0.npy", product, { convert: undefined })];
  const link = () => library.encodeLink(sceneOf({ reference: { files, rename: {} } }));
  assert.match(await link(), /^#scene=1\./);
  files.push(await fileOf("output.csv", "-3,-8", { convert: undefined }));
  assert.match(await link(), /^#scene=2\./);
});

test("a second model keeps the weights that it takes", async () => {
  const files = [await named("theirs.npz", { kernel: floats(3, 5), secret }), await named("secret.npz", { secret })];
  const reference = { model: `A secret log\n${text}`, files, rename: {} };
  await share({ inputs: { x, w }, rename: { kernel: "w" }, reference });
});

test("a dump keeps its two files", async () => {
  const example = (name, as = name) => fileOf(as, readFileSync(modelPath(name)));
  const files = [await named("secret/secret.npz", { secret })];
  for (const name of ["graph_dump.json", "output_tensors.params"])
    files.push(await example(`net-dump/${name}`, `secret/${name}`));
  const parts = {
    model: readFileSync(modelPath("net.relay"), "utf8"),
    files: [await example("net.params"), await example("net-input.npy")],
    reference: { files, rename: {} },
  };
  const { reference } = await share(parts, (await outcomeOf(sceneOf(parts))).shown.output);
  assert.deepEqual(namesOf(reference), ["graph_dump.json", "output_tensors.params"]);
});

test("ONNX keeps its own external data, and no other model's", async () => {
  const model = await fileOf("external.onnx", readFileSync(externalModel));
  const own = await fileOf("external.onnx.data", readFileSync(`${externalModel}.data`));
  const files = [await fileOf("secret.onnx.data", secret.data.buffer), own];
  assert.deepEqual(namesOf(await share({ model, files }, [-1, -2, -3])), [own.name]);
});

test("a scene that fails is shared with what makes it fail", async () => {
  const files = [await named("w.npz", { w, secret }), await named("secret.npz", { secret })];
  const failing = [
    { inputs: { x: floats(1, 2, 3) } },
    { until: ["%99"] },
    { files: [await named("w.npz", { x, w: floats(1, 2, 3), secret })] },
    { files: [await npy("w.npy", floats(1, 2, 3)), await named("secret.npz", { secret })] },
    { files: [await fileOf("w.json", '{"x": [1, 2], "w": [[1], [2, 3]], "secret": [1234.5678]}')] },
    { model: `A secret log\n${text.replace("negative", "nn.rellu")}`, inputs: { x: secret } },
  ];
  for (const parts of failing) {
    const scene = sceneOf({ files, reference: { files, rename: {} }, ...parts });
    const { code, reason } = await outcomeOf(scene).then(assert.fail, (error) => error);
    for (const form of await sharedForms(await usedPart(scene, read)))
      await assert.rejects(outcomeOf(form), { code, reason });
  }
});

test("a tensor that does not fit stays behind once its parameter has another value", async () => {
  const files = [await named("w.npz", { x, w: floats(...secret.data, 1) })];
  await share({ files, inputs: { w }, generate: ["secret"] });
});

test("a file that is not at hand is passed on by name, with a warning", async () => {
  const files = [await npy("x.npy", x), { name: "w.npz", size: 1e6, sha256: "0".repeat(64) }];
  const { scene, warnings } = await usedPart(sceneOf({ files }), read, { missing: [files[1].sha256] });
  assert.deepEqual(scene.files, files);
  assert.match(warnings[0], /for want of w\.npz/);
});

test("`link` and `html` go by the same rule, and say what they leave out", async (context) => {
  const cwd = scratchFolder(context);
  mkdirSync(join(cwd, "theirs"));
  const files = {
    "build.log": `A secret log\n${text}`,
    "all.npz": writeTensors({ x, w, secret: floats(...secret.data, 1) }, "npz"),
    "theirs/0.npy": writeTensor(product),
    "theirs/secret.npy": writeTensor(secret),
  };
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(cwd, name), bytes);
  const args = ["build.log", "--params", "all.npz", "--reference", "theirs"];
  const { stdout, stderr } = succeeds(["link", ...args], { cwd });
  assert.match(stderr, /Left out secret in all\.npz.*Left out the reference's secret\.npy/s);
  succeeds(["html", ...args, "--out", "run.html"], { cwd });
  const page = readFileSync(join(cwd, "run.html"), "utf8");
  [stdout, page].forEach(assertNoSecret);
  for (const scene of [await decodeLink(stdout), await decodePage(page)]) {
    const { run, shown } = await outcomeOf(scene);
    assert.deepEqual(shown, { output: [-3, -8], verdicts: ["%0 same"] });
    assert.equal(library.checkFingerprint(run.trace, scene.fingerprint).reproduced, true);
  }
});
