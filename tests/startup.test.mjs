// Choosing a build, and scripts ending, by themselves or abruptly.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { it } from "node:test";
import { promisify } from "node:util";
import { init } from "relayscope";
import { root } from "./support/files.mjs";
import { HANG_MS } from "./support/processes.mjs";
import { failure } from "./support/programs.mjs";

const STARTS = Number(process.env.RELAYSCOPE_STARTS ?? 5);

function runNode(source, flags = []) {
  const script = `import("relayscope").then(async ({ init, load }) => { ${source} })`;
  return promisify(execFile)(process.execPath, [...flags, "-e", script], { cwd: root, timeout: HANG_MS });
}

const runScript = async (source, flags) => JSON.parse((await runNode(source, flags)).stdout);

const product = `
  const model = await load("def @main(%x: Tensor[(128, 128), float32]) { nn.dense(%x, %x, units=None) }");
  const trace = await model.run({ x: new Float32Array(128 * 128).fill(1) });`;

it("a script that uses threads ends by itself", async () => {
  for (let i = 0; i < STARTS; i++) {
    const printed = await runScript(`const build = await init({ threads: 3 }); ${product}
      console.log(JSON.stringify([build, trace.stats("output").min]));`);
    assert.deepEqual(printed, [{ simd: "relaxed", threads: 3 }, 128]);
  }
});

const printFastest = `const build = await init(); ${product} console.log(JSON.stringify([build, trace.stats("output").min]));`;
const fastest = [{ simd: "relaxed", threads: Math.min(availableParallelism(), 8) }, 128];

it("a script that only imports the package gets the fastest build, and no warning", async () => {
  const { stdout, stderr } = await runNode(printFastest);
  assert.deepEqual([JSON.parse(stdout), stderr], [fastest, ""]);
});

it("so does a worker whose parent never imported the package", async () => {
  const script = `import("relayscope").then(async ({ init, load }) => { ${printFastest} })`;
  const parent = `new worker_threads.Worker(${JSON.stringify(script)}, { eval: true })`;
  const { stdout, stderr } = await promisify(execFile)(process.execPath, ["-e", parent], {
    cwd: root,
    timeout: HANG_MS,
  });
  assert.deepEqual([JSON.parse(stdout), stderr], [fastest, ""]);
});

// Whether Node hangs without the collection depends on the heap's layout, so this looks for the collection itself.
it("garbage is collected before a script ends abruptly, and only then; its status stays", async () => {
  // The engine may collect by itself at any time, so only the flag shows that the library did not ask it to.
  const endBy = async (ending) => {
    const { code, stdout } = await runNode(`
      const garbage = new WeakRef({});
      process.on("exit", () => console.log(vm.runInNewContext("typeof gc") === "undefined" ? "not asked" : garbage.deref() ? "kept" : "collected"));
      setTimeout(() => { ${ending} });`).catch((error) => error);
    return [code, stdout.trim()];
  };
  assert.deepEqual(await endBy("throw new Error()"), [1, "collected"]);
  assert.deepEqual(await endBy("Promise.reject(new Error())"), [1, "collected"]);
  assert.deepEqual(await endBy("process.exit(3)"), [3, "collected"]);
  assert.deepEqual(await endBy("process.exitCode = 4"), [4, "not asked"]);
});

it("a worker that ends abruptly leaves V8's flags alone", async () => {
  const printed = await runScript(`
    const worker = new worker_threads.Worker('import("relayscope").then(() => process.exit(3))', { eval: true });
    worker.on("exit", (code) => console.log(JSON.stringify([code, vm.runInNewContext("typeof gc")])));`);
  assert.deepEqual(printed, [3, "undefined"]);
});

it("threads start in a script that is given on the command line as a module", async () => {
  const printed = await runScript("console.log((await init({ threads: 2 })).threads)", ["--input-type=module"]);
  assert.equal(printed, 2);
});

it("falls back on one thread without shared memory, and on strict SIMD without relaxed", async () => {
  const print = `const build = await init({ threads: 2 }); ${product} console.log(JSON.stringify([build, trace.stats("output").max]));`;
  assert.deepEqual(await runScript(`delete globalThis.SharedArrayBuffer; ${print}`), [
    { simd: "relaxed", threads: 1 },
    128,
  ]);
  const withoutRelaxed =
    "const valid = WebAssembly.validate; WebAssembly.validate = (m) => !m.includes(129) && valid(m);";
  assert.deepEqual(await runScript(withoutRelaxed + print), [{ simd: "strict", threads: 1 }, 128]);
});

it("says so when the engine has no SIMD", async () => {
  const message = await runScript(
    "WebAssembly.validate = () => false; await init().catch((e) => console.log(JSON.stringify(e.message)));",
  );
  assert.match(message, /needs WebAssembly SIMD/);
});

it("takes the .wasm files from elsewhere, and recovers if they are not there", async () => {
  await assert.rejects(init({ wasmUrl: join(root, "nowhere"), threads: 1 }), failure("engine", "nowhere"));
  const wasmUrl = join(root, "dist/wasm/relayscope-strict.wasm");
  assert.deepEqual(await init({ wasmUrl }), { simd: "strict", threads: 1 });
  await assert.rejects(init({ simd: "fast" }), failure("argument", "relaxed"));
});
