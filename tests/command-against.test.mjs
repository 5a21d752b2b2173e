// `compare --against` and `reduce`, in a project whose onnxruntime has a fault planted in it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { buildSync } from "esbuild";
import { loadFile } from "relayscope";
import { fails, jsonOf, program, relayscope, succeeds } from "./support/command.mjs";
import { network } from "./support/faulty-engine.mjs";
import { root, scratchFolder } from "./support/files.mjs";
import { runProgram } from "./support/processes.mjs";

const model = ["model.onnx", "--fill", "0"];
const against = [...model, "--against", "onnxruntime"];
const layersIn = async (folder) => (await loadFile(join(folder, "model.onnx"))).layers.map(({ name }) => name);

/** The options that run the command in a new project. `fault` is JavaScript. */
function project(context, fault) {
  const cwd = join(scratchFolder(context), "my project");
  mkdirSync(join(cwd, "tmp"), { recursive: true });
  writeFileSync(join(cwd, "model.onnx"), network(12, { skips: true }));
  if (fault) {
    const folder = join(cwd, "node_modules/onnxruntime-node");
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "package.json"), JSON.stringify({ type: "module", main: "index.js" }));
    const support = pathToFileURL(join(root, "tests/support/faulty-engine.mjs"));
    const module = `{ ...faultyOnnxruntime(${fault}), env: { versions: { node: "0.0.7" } } }`;
    writeFileSync(
      join(folder, "index.js"),
      `import { faultyOnnxruntime } from "${support}";\nexport default ${module};`,
    );
  }
  return { cwd, env: { ...process.env, TMPDIR: join(cwd, "tmp") } };
}

/** A check whose script sees `has(layer)` and `path`. */
function checkOf({ cwd }, body, placeholder = "") {
  const prelude = `const fs = require("fs"), path = process.argv.at(-1);
    const has = (name) => fs.readFileSync(path).includes("\\x1a" + String.fromCharCode(name.length) + name);`;
  writeFileSync(join(cwd, "my check.cjs"), `${prelude}\n${body}`);
  return ["--check", `"${process.execPath}" 'my check.cjs' ${placeholder}`];
}

test("compare says which onnxruntime it found, and the working folder's comes first", (context) => {
  const { stdout } = succeeds(["compare", ...against], project(context));
  assert.match(stdout, /Against onnxruntime-web [\d.]+ \(wasm\): .*12 of 12 layers/);
  const { status, stdout: json } = relayscope(["compare", ...against, "--json"], project(context, `{ wrong: "n6" }`));
  const result = JSON.parse(json);
  assert.deepEqual(
    [status, result.engine, result.first, result.tensors],
    [1, "onnxruntime-node 0.0.7 (cpu)", "n6", undefined],
  );
});

test("a fault that vanishes on exposure is reported, and reduced to a folder that shows it", async (context) => {
  const options = project(context, `{ wrong: "n9", fusedWith: "n8" }`);
  const { status, stdout } = relayscope(["compare", ...against], options);
  assert.equal(status, 1);
  assert.match(stdout, /relayscope reduce --against.*vanishes when .* n8 \(Tanh\), n9 \(Mul\)/s);
  const result = jsonOf(["reduce", ...against, "--out", "bug"], options);
  assert.deepEqual(
    [result.layers, await layersIn(join(options.cwd, "bug"))],
    [
      ["n8", "n9"],
      ["n8", "n9"],
    ],
  );
  const files = ["bug/model.onnx", "--input", "bug/test_data_set_0"];
  assert.equal(relayscope(["compare", ...files, "--against", "onnxruntime"], options).status, 1);
  succeeds(["compare", ...files, "--against", "onnxruntime-web"], options);
  assert.deepEqual(readdirSync(join(options.cwd, "tmp")), []);
});

test("a wrong layer and a crash are each reduced to their layer, and a hang is ended", (context) => {
  const cases = [
    ["undefined", /t2 differs by/],
    [`() => process.kill(process.pid, "SIGKILL")`, /crashed with SIGKILL/],
  ];
  for (const [onFault, failure] of cases) {
    const options = project(context, `{ wrong: "n2", onFault: ${onFault} }`);
    const { stdout } = succeeds(["reduce", ...against, "--until", "n3", "--out", "bug"], options);
    assert.match(stdout, /^n2 +Tanh$.*Reduced 4 layers to 1 in/ms);
    assert.match(stdout, failure);
  }
  const hanging = project(context, `{ wrong: "n2", onFault() { for (;;); } }`);
  fails(["compare", ...against, "--timeout", "0.2"], /cannot run the model: it did not end within 0.2 s/, hanging);
});

test("a provider that does not say where it ran the layers passes none", (context) => {
  const { status, stdout } = relayscope(["compare", ...against, "--provider", "cuda"], project(context, `{}`));
  assert.equal(status, 1);
  assert.match(stdout, /No layer was checked on cuda/);
});

test("onnxruntime's profile tells which layers fell back to the CPU", (context) => {
  const options = project(context, `{ onCpu: "Add" }`);
  const result = jsonOf(["compare", ...against, "--provider", "cuda"], options);
  assert.equal(result.status, "partial");
  assert.deepEqual(
    result.unchecked.map(({ name, device }) => `${name} ${device}`),
    ["n3 cpu", "n7 cpu", "n11 cpu"],
  );
});

test("what is missing or cannot go together is said plainly", (context) => {
  const options = project(context);
  fails(["compare", ...model, "--against", "litert"], /LiteRT is not supported yet/, options);
  fails(["compare", ...against, "other.npz"], /takes the place of a REFERENCE/, options);
  fails(["compare", ...model, "other.npz", "--provider", "cuda"], /--provider goes with --against/, options);
  fails(["reduce", ...model, "--out", "bug"], /either --against ENGINE or --check/, options);
  fails(["reduce", ...against], /--out FOLDER is missing/, options);
  fails(["reduce", ...against, "--out", "."], /not an empty folder/, options);
  fails(["reduce", ...against, "--out", "bug"], /nothing to reduce: onnxruntime-web .* agrees/, options);
  assert.ok(!existsSync(join(options.cwd, "bug")));

  const installed = join(options.cwd, "node_modules/relayscope");
  for (const part of ["package.json", "dist/cli", "dist/lib", "dist/wasm"])
    cpSync(join(root, part), join(installed, part), { recursive: true });
  const { status, stderr } = runProgram(
    process.execPath,
    [join(installed, "dist/cli/main.js"), "compare", ...against],
    options,
  );
  assert.equal(status, 2);
  assert.match(stderr, /run `npm install onnxruntime-node` or `npm install onnxruntime-web`/);
});

test("a command is run without a shell, and only its first way of failing counts", async (context) => {
  const options = project(context);
  const body = `if (process.argv[2] !== "$HOME *" || !fs.existsSync(process.argv[3].slice(5) + "/test_data_set_0/input_0.pb")) throw 1;
    process.exit(has("n7") ? 3 : has("n1") ? 4 : 0);`;
  const result = jsonOf(
    ["reduce", ...model, ...checkOf(options, body, `"$HOME *" data={folder} {model}`), "--out", "bug"],
    options,
  );
  assert.deepEqual([result.layers, result.failure], [["n7"], "The check exits with status 3."]);
  const inBug = readdirSync(join(options.cwd, "bug"), { recursive: true });
  assert.deepEqual(inBug.toSorted(), [...result.files, "test_data_set_0"].sort());
  assert.deepEqual(readdirSync(options.cwd).sort(), ["bug", "model.onnx", "my check.cjs", "tmp"]);

  const printing = checkOf(options, `console.error(has("n7") ? "bad kernel" : "other"); process.exitCode = 1;`);
  assert.deepEqual(jsonOf(["reduce", ...model, ...printing, "--match", "bad k", "--out", "two"], options).layers, [
    "n7",
  ]);
  assert.match(succeeds(["reduce", ...model, ...printing, "--out", "three"], options).stderr, /warning: every part/);
});

test("a command that cannot start, passes, or needs a shell is an error, and one that hangs is ended", (context) => {
  const options = project(context);
  const reduce = (...args) => ["reduce", ...model, "--out", "bug", ...args];
  fails(reduce("--check", "./absent {model}"), /cannot run .\/absent: no such file/, options);
  fails(reduce(...checkOf(options, `console.log("all well")`)), /exits with status 0\n +all well/, options);
  fails(reduce("--check", "a | b"), /runs no shell/, options);
  fails(reduce("--check", "a 'b"), /has a ' that nothing closes/, options);
  const hanging = checkOf(options, "setInterval(() => {}, 1000)");
  assert.match(
    jsonOf(reduce(...hanging, "--timeout", "0.2", "--max-checks", "1"), options).failure,
    /does not end within/,
  );
});

test("a command's words keep their backslashes on Windows, and are unescaped elsewhere", async () => {
  const entryPoints = [join(root, "cli/against/shell-words.ts")];
  const [{ text }] = buildSync({ entryPoints, bundle: true, format: "esm", write: false }).outputFiles;
  const { shellWords } = await import(`data:text/javascript,${encodeURIComponent(text)}`);
  assert.deepEqual(shellWords(String.raw`"C:\Program Files\py.exe" .\t\c.py "D:\out\"`, true), [
    "C:\\Program Files\\py.exe",
    ".\\t\\c.py",
    "D:\\out\\",
  ]);
  assert.deepEqual(shellWords(String.raw` a\ b  x="1 \"2\" \n"'|' '' `, false), ["a b", 'x=1 "2" \\n|', ""]);
});

test("files that the user puts in the folder meanwhile are kept", (context) => {
  const options = project(context);
  const leaving = (folder, name) =>
    checkOf(
      options,
      `if (fs.existsSync("${folder}")) fs.writeFileSync("${folder}/${name}", "mine"); process.exit(+has("n2"));`,
    );
  succeeds(["reduce", ...model, ...leaving("one", "notes.txt"), "--out", "one"], options);
  fails(
    ["reduce", ...model, ...leaving("two", "reproduce.py"), "--out", "two"],
    /something else has written reproduce.py/,
    options,
  );
  for (const path of ["one/notes.txt", "two/reproduce.py"])
    assert.equal(readFileSync(join(options.cwd, path), "utf8"), "mine");
});

test("Ctrl-C leaves the best so far, and no temporary files", async (context) => {
  const options = project(context);
  const body = `if (has("n5")) process.exit(1); process.kill(process.ppid, "SIGINT"); setInterval(() => {}, 1000);`;
  const child = spawn(process.execPath, [program, "reduce", ...model, ...checkOf(options, body), "--out", "bug"], {
    ...options,
    stdio: "ignore",
  });
  assert.deepEqual(await once(child, "exit"), [null, "SIGINT"]);
  assert.deepEqual(await layersIn(join(options.cwd, "bug")), ["n0", "n1", "n2", "n3", "n4", "n5"]);
  succeeds(["compare", "bug/model.onnx", "bug/test_data_set_0"], options);
  assert.deepEqual(readdirSync(join(options.cwd, "tmp")), []);
});
