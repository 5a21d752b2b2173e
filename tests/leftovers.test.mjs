// A value that was given is never replaced in silence by a generated, an older or a later one.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, it } from "node:test";
import {
  decodeLink,
  encodeLink,
  init,
  loadFile,
  memoryUsage,
  SceneRunner,
  writeTensor,
  writeTensors,
} from "relayscope";
import { fails, jsonOf, succeeds } from "./support/command.mjs";
import { root, scratchFolder } from "./support/files.mjs";
import { failure, floats, program, programText, valuesOf } from "./support/programs.mjs";
import { sceneFile } from "./support/scenes.mjs";

before(() => init({ threads: 1 }));

const affine = [{ x: [2], weight: [2], bias: [2] }, ["%0 = multiply(%x, %weight)", "add(%0, %bias)"]];
const pair = (...values) => floats([2], values);
const [x, weight, bias] = [pair(1, 2), pair(10, 100), pair(3, 4)];
const outputOf = async (model, ...rest) => valuesOf((await model.run(...rest)).outputs[0]);
const npz = (record) => writeTensors(record, "npz");

describe("the library", () => {
  const misspelt = failure("binding", '"wieght"', "weight", "rename");

  it("does not generate a parameter that a leftover fits, even in a derived model", async () => {
    const model = await program(...affine, { params: npz({ wieght: weight, bias }) });
    const { models, traces } = memoryUsage();
    await assert.rejects(model.run({ x }, { fill: 0 }), misspelt);
    assert.throws(() => model.fill(0), misspelt);
    assert.deepEqual([memoryUsage().models, memoryUsage().traces], [models, traces]);
    for (const derived of [model.slice({ to: "%0" }), model.apply("FuseOps"), model.pipeline().at(-1).model])
      await assert.rejects(derived.run({ x }, { fill: 0 }), misspelt);
    await assert.rejects((await program(...affine)).run({ x, wieght: weight }, { fill: 0 }), misspelt);
    assert.deepEqual(await outputOf(model, { x, weight }, { fill: 0 }), [13, 204]);
    assert.deepEqual((await model.run({ x }, { fill: 0, allowUnused: true })).generated, ["weight"]);
  });

  it("takes inputs that were saved with their results", async () => {
    const model = await program({ x: [2], "layer.logits.weight": [2] }, ["%0 = add(%x, %layer.logits.weight)", "%0"], {
      params: { "layer.logits.weight": weight },
    });
    for (const result of [{ "%0": pair(11, 102) }, { output: pair(11, 102) }, { logits: floats([1, 2], [11, 102]) }])
      assert.deepEqual(await outputOf(model, { x, ...result }), [11, 102]);
    for (const key of ["layer.logits.wieght", "logits.weight"])
      await assert.rejects(model.run({ x, [key]: floats([1, 2], [0, 0]) }), failure("binding", key, "old value"));
  });

  it("is settled by rename, and is not troubled by what fits nothing", async () => {
    const params = npz({ wieght: weight, bias, steps: { dtype: "int64", shape: [], data: [7] } });
    const renamed = await program(...affine, { params, rename: { wieght: "weight" } });
    assert.deepEqual(await outputOf(renamed, { x }), [13, 204]);
    assert.deepEqual((await renamed.run({}, { fill: 0 })).generated, ["x"]);
    const without = await program(...affine, { params, rename: { wieght: "" } });
    assert.deepEqual((await without.run({ x }, { fill: 0 })).generated, ["weight"]);
    await assert.rejects(program(...affine, { params, rename: { wait: "weight" } }), failure("binding", "wait"));
  });

  it("does not keep an old value for an override that matches nothing", async () => {
    const model = await program(...affine, { params: { weight, bias } });
    for (const wieght of [pair(0, 0), [0, 0], floats([3], [0, 0, 0])])
      await assert.rejects(model.run({ x, wieght }), misspelt);
    assert.throws(() => model.bind({ bias, wieght: pair(0, 0) }), misspelt);
    await assert.rejects(
      model.run({ x, bias, other: floats([1], [0]) }),
      failure("binding", "other", "replaces nothing"),
    );
    assert.deepEqual(await outputOf(model, { x, wieght: [0, 0] }, { rename: { wieght: "weight" } }), [3, 4]);
    assert.deepEqual(await outputOf(model, { x, label: floats([1], [7]) }), [13, 204]);
  });
});

function filesIn(context) {
  const cwd = scratchFolder(context);
  const files = {
    "m.relay": programText(...affine),
    "good.npz": npz({ weight, bias }),
    "typo.npz": npz({ wieght: weight, bias }),
    "same.npz": npz({ "%bias": { dtype: "float64", shape: [2], data: [3, 4] } }),
    "other.npz": npz({ "%bias": pair(3, 5) }),
    "override.npz": npz({ x, wieght: pair(0, 0) }),
    "theirs.npz": npz({ product: pair(10, 200) }),
    "whole.npz": npz({ image: { dtype: "float64", shape: [2], data: [1, 2] }, "%0": pair(10, 200) }),
    "x.npy": writeTensor(x),
    "lr=0.1.csv": "1,2\n",
  };
  for (const [name, contents] of Object.entries(files)) writeFileSync(join(cwd, name), contents);
  return { cwd };
}

it("loadFile takes a list of files only if they agree", async (context) => {
  const { cwd } = filesIn(context);
  const loading = (...names) => loadFile(join(cwd, "m.relay"), { params: names.map((name) => join(cwd, name)) });
  assert.deepEqual(await outputOf(await loading("good.npz", "same.npz"), { x }), [13, 204]);
  await assert.rejects(loading("good.npz", "other.npz"), failure("binding", "bias", "good.npz", "other.npz"));
});

describe("the command", () => {
  const words = (line) => line.split(" ");
  const headOf = (line, options) => jsonOf(words(`run m.relay ${line}`), options).outputs[0].head;

  it("stops at a misspelt name in every subcommand that runs", (context) => {
    const options = filesIn(context);
    const commands = [
      "run",
      "run --opt-level 3",
      "compare --kernels reference",
      "passes --check",
      "reproduce --node %0",
      "link",
      "html --out a.html",
      "open --no-browser --port 0",
    ];
    for (const command of commands) {
      for (const values of ["--params typo.npz --input x=x.npy --fill 0", "--params good.npz --input override.npz"])
        fails(words(`${command} m.relay ${values}`), /"wieght".*weight.*\n.*--rename/, options);
    }
    fails(words("run m.relay --params good.npz --input x=x.npy --input zzz=x.npy"), /zzz/, options);
  });

  it("takes --rename for weights, inputs and a reference at once", async (context) => {
    const options = filesIn(context);
    const values = "--params typo.npz --input x.npy --rename wieght=weight";
    assert.deepEqual(headOf(values, options), [13, 204]);
    assert.deepEqual(
      headOf("--params good.npz --input override.npz --rename wieght=weight --opt-level 3", options),
      [3, 4],
    );
    assert.deepEqual(headOf("--params good.npz --input override.npz --rename wieght=", options), [13, 204]);
    assert.deepEqual(headOf("--params good.npz --input override.npz --allow-unused", options), [13, 204]);
    succeeds(words(`compare m.relay theirs.npz ${values} --rename product=%0`), options);
    succeeds(words("compare m.relay whole.npz --params good.npz --rename image=x"), options);
    const scene = await decodeLink(
      jsonOf(words(`link m.relay ${values} --reference theirs.npz --rename product=%0`), options).url,
    );
    assert.deepEqual([scene.rename, scene.reference.rename], [{ wieght: "weight" }, { product: "%0" }]);
    assert.deepEqual(valuesOf((await new SceneRunner().run(scene)).trace.outputs[0]), [13, 204]);
    fails(words("show m.relay --params good.npz --rename wieght=weight"), /--rename has wieght/, options);
  });

  it("checks and renames a second model's weights, also in a link", async (context) => {
    const options = filesIn(context);
    const values = "--params good.npz --input x.npy --other-params typo.npz";
    for (const command of ["compare m.relay m.relay", "link m.relay --reference m.relay"]) {
      fails(words(`${command} ${values}`), /"wieght".*weight/, options);
      const { stdout, stderr } = succeeds(words(`${command} ${values} --rename wieght=weight`), options);
      assert.match(stdout + stderr, /No difference/);
    }
    writeFileSync(join(options.cwd, "typo.npz"), npz({ wieght: pair(10, 101), bias }));
    const { stderr } = succeeds(words(`link m.relay --reference m.relay ${values} --rename wieght=weight`), options);
    assert.match(stderr, /First difference at %0/);
  });

  it("reports no difference that comes of generating an input which the reference has", (context) => {
    const options = filesIn(context);
    for (const command of ["compare m.relay", "link m.relay --reference"])
      fails(words(`${command} whole.npz --params good.npz --fill 0`), /"image".*--rename image=x/, options);
    succeeds(words("link m.relay --reference whole.npz --params good.npz --fill 0 --allow-unused"), options);
  });

  it("refuses two values for one parameter", (context) => {
    const options = filesIn(context);
    assert.deepEqual(headOf("--params good.npz --params same.npz --input x.npy", options), [13, 204]);
    for (const command of ["run", "show", "link"])
      fails(
        words(`${command} m.relay --params good.npz --params other.npz`),
        /^other\.npz: error: bias .*good\.npz/,
        options,
      );
  });

  it("takes a path with = in it, and carries a table in a link", async (context) => {
    const options = filesIn(context);
    for (const input of ["lr=0.1.csv", "x=lr=0.1.csv"])
      assert.deepEqual(headOf(`--params good.npz --input ${input}`, options), [13, 204]);
    const scene = await decodeLink(jsonOf(words("link m.relay --params good.npz --input lr=0.1.csv"), options).url);
    assert.deepEqual(valuesOf((await new SceneRunner().run(scene)).trace.outputs[0]), [13, 204]);
  });

  it("--set replaces a node or a parameter, and needs nothing before it", (context) => {
    const options = filesIn(context);
    assert.deepEqual(headOf("--params same.npz --set %0=lr=0.1.csv", options), [4, 6]);
    assert.deepEqual(headOf("--params good.npz --input x.npy --set bias=theirs.npz --opt-level 3", options), [20, 400]);
    writeFileSync(join(options.cwd, "named.csv"), "name,a,b\nfirst,1,2\n");
    const { warnings } = jsonOf(words("run m.relay --params same.npz --set %0=named.csv"), options);
    assert.match(warnings.join(), /named\.csv: .*left out: 1/);
    fails(words("run m.relay --fill 0 --set %9=x.npy"), /%9/, options);
    fails(words("run m.relay --fill 0 --set x.npy"), /NAME=FILE/, options);
  });
});

it("a scene runs beside its leftovers, and converts only the files that ask for it", async () => {
  const weights = await sceneFile("typo.npz", npz({ wieght: weight, bias }));
  const doubles = await sceneFile("x.npy", writeTensor({ dtype: "float64", shape: [2], data: [1, 2] }));
  const runWith = async (file, inputs = {}) => {
    const scene = { model: programText(...affine), files: [weights, file], inputs, seed: 0 };
    return new SceneRunner().run(await decodeLink(await encodeLink(scene)));
  };
  const stored = await runWith(doubles, { bias, gone: x });
  assert.deepEqual(
    [stored.trace.generated, stored.unused.map(({ key }) => key)],
    [
      ["x", "weight"],
      ["wieght", "x"],
    ],
  );
  assert.deepEqual((await runWith({ ...doubles, convert: true })).trace.get("x"), x);

  for (const name of ["with-string.npz", "spaced.safetensors", "positional.npz", "float16.safetensors"]) {
    const file = await sceneFile(name, readFileSync(join(root, "tests/fixtures/saved", name)));
    const scene = {
      model: programText({ x: [2, 3] }, ["exp(%x)"]),
      rename: {},
      inputs: {},
      seed: 0,
      until: [],
      edits: [],
    };
    for (const convert of [undefined, true]) {
      const { trace } = await new SceneRunner().run({ ...scene, files: [{ ...file, convert }] });
      assert.deepEqual(trace.generated, convert ? [] : ["x"], name);
    }
  }
});
