// The packed tarball, used from Node, a terminal and TypeScript.
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { checkPackage, createPackageFromTarballData } from "@arethetypeswrong/core";
import { publint } from "publint";
import { formatMessage } from "publint/utils";
import { startInstalledServer } from "./support/browser.mjs";
import { root } from "./support/files.mjs";
import { installTarball } from "./support/installed.mjs";
import { checkCommand, checkInspector, checkLibrary, nodeOutput } from "./support/installed-checks.mjs";
import { runProgram } from "./support/processes.mjs";

const project = installTarball();
after(project.remove);
const tarball = new Uint8Array(readFileSync(project.specifier));

test("installs alone, with no script to run, and with its licences", () => {
  const { packages } = JSON.parse(readFileSync(join(project.folder, "package-lock.json"), "utf8"));
  assert.deepEqual(Object.keys(packages), ["", "node_modules/relayscope"]);
  assert.equal(packages["node_modules/relayscope"].hasInstallScript, undefined);
  assert.deepEqual(readdirSync(project.installed).sort(), [
    "CHANGELOG.md",
    "LICENSE",
    "NOTICE",
    "README.md",
    "dist",
    "package.json",
  ]);
});

test("a script imports it", () => checkLibrary(project));

test("a CommonJS script requires it", { skip: !process.features.require_module && "needs Node 20.19" }, () => {
  const script = 'console.log(typeof require("relayscope").loadFile)';
  assert.equal(nodeOutput(project, "--input-type=commonjs", "-e", script), "function\n");
});

test("npx runs the command", () => checkCommand(project));

test("relayscope open serves the inspector", () => checkInspector(project));

test("the package leaves onnxruntime-web out, and open serves the project's own", async (context) => {
  const fetchServed = async (...paths) => {
    const { url, stop } = await startInstalledServer(join(project.installed, "dist/cli/main.js"));
    const read = (response) => (response.ok ? response.text() : response.status);
    return Promise.all(paths.map((path) => fetch(`${url}onnxruntime/${path}`).then(read))).finally(stop);
  };
  const folder = process.cwd();
  context.after(() => process.chdir(folder));
  process.chdir(project.folder);
  assert.deepEqual(await fetchServed("webgpu.js", "wasm.js"), [404, 404]);

  const dist = join(project.folder, "other/node_modules/onnxruntime-web/dist");
  mkdirSync(dist, { recursive: true });
  writeFileSync(join(dist, "ort.webgpu.bundle.min.mjs"), 'new URL("ort-wasm-old.wasm")');
  writeFileSync(join(dist, "ort-wasm-old.wasm"), "its binary");
  process.chdir(join(project.folder, "other"));
  assert.deepEqual(await fetchServed("webgpu.js", "ort-wasm-old.wasm"), ['new URL("ort-wasm-old.wasm")', "its binary"]);
});

test("without WebAssembly, the command says what it needs", () => {
  const args = ["--jitless", "node_modules/.bin/relayscope", "run", "model.relay", "--fill", "0"];
  const { status, stderr } = runProgram(process.execPath, args, { cwd: project.folder });
  assert.match(stderr, /needs WebAssembly SIMD/);
  assert.equal(status, 2);
});

const resolutions = {
  nodenext: { module: "nodenext", files: ["typed.ts", "typed-node.ts", "typed-element.ts"] },
  bundler: { module: "esnext", files: ["typed.ts", "typed-element.ts"] },
};
for (const [moduleResolution, { module, files }] of Object.entries(resolutions)) {
  test(`a strict TypeScript project compiles, resolving as ${moduleResolution}`, () => {
    const strictness = { strict: true, exactOptionalPropertyTypes: true, noUncheckedIndexedAccess: true };
    const compilerOptions = { ...strictness, module, moduleResolution, target: "es2022", types: [], noEmit: true };
    writeFileSync(join(project.folder, "tsconfig.json"), JSON.stringify({ compilerOptions, files }));
    const tsc = runProgram(join(root, "node_modules/.bin/tsc"), [], { cwd: project.folder });
    assert.deepEqual([tsc.stdout, tsc.status], ["", 0]);
  });
}

test("publint has nothing to say", async () => {
  const { messages, pkg } = await publint({ pack: { tarball: tarball.buffer } });
  assert.deepEqual(
    messages.map((message) => formatMessage(message, pkg)),
    [],
  );
});

test("the types are right for every way to resolve them", async () => {
  const { types, problems } = await checkPackage(createPackageFromTarballData(tarball));
  assert.equal(types.kind, "included");
  // This one says only that the package is made of ES modules.
  assert.deepEqual(
    problems.filter(({ kind }) => kind !== "CJSResolvesToESM"),
    [],
  );
});
