// No command loses a file: what was read is not written, and what is replaced is replaced whole.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { checkPageSize, init, writeTensor, writeTensors } from "relayscope";
import { fails, program, relayscope, succeeds } from "./support/command.mjs";
import { externalModel, root, scratchFolder } from "./support/files.mjs";
import { programText, typeText } from "./support/programs.mjs";

const onUnix = { skip: process.platform === "win32" };
const pair = { dtype: "float32", shape: [2], data: Float32Array.of(1, 2) };

/** A folder with a model and each kind of file that a command reads beside one. */
async function workspace(context) {
  const cwd = scratchFolder(context);
  await init();
  fs.mkdirSync(join(cwd, "dump"));
  const files = {
    "m.relay": programText({ x: typeText([2]), w: typeText([2]) }, ["%0 = add(%x, %w)", "negative(%0)"]),
    "w.npz": writeTensors({ w: pair }, "npz"),
    "x.npy": writeTensor(pair),
    "dump/sum.npy": writeTensor(pair),
    mapping: '{"sum": "%0"}',
    "external.onnx": fs.readFileSync(externalModel),
    "external.onnx.data": fs.readFileSync(`${externalModel}.data`),
  };
  for (const [name, contents] of Object.entries(files)) fs.writeFileSync(join(cwd, name), contents);
  const at = (name) => join(cwd, name);
  const assertIntact = () => {
    for (const [name, contents] of Object.entries(files))
      assert.deepEqual(fs.readFileSync(at(name)), Buffer.from(contents), name);
  };
  return { cwd, at, assertIntact };
}

const bound = ["m.relay", "--params", "w.npz", "--input", "x=x.npy"];

test("no file that was read is written", async (context) => {
  const { cwd, assertIntact } = await workspace(context);
  const compared = [...bound, "--reference", "dump", "--mapping", "mapping"];
  for (const args of [
    ["show", "external.onnx", "--out", "external.onnx.data"],
    ["source", "external.onnx", "--out", "dump/../external.onnx.data"],
    ["html", "external.onnx", "--out", "external.onnx.data"],
    ["slice", "m.relay", "--to", "%0", "--params", "w.npz", "--out-params", "w.npz"],
    ["run", ...bound, "--keep", "%0", "--out", "x.npy"],
    ["run", ...bound, "--set", "%0=dump/sum.npy", "--keep", "output", "--out", "dump/sum.npy"],
    ["link", ...compared, "--out", "mapping"],
    ["link", ...compared, "--out", "dump/sum.npy"],
  ]) {
    fails(args, /cannot write .*: it is also an input/, { cwd });
  }
  assertIntact();
});

test("nor is it by a link, or when it came through standard input", onUnix, async (context) => {
  const { cwd, at, assertIntact } = await workspace(context);
  fs.symlinkSync("external.onnx.data", at("soft.npz"));
  fs.linkSync(at("external.onnx.data"), at("hard.npz"));
  fs.symlinkSync(".", at("here"));
  for (const out of ["soft.npz", "hard.npz", "here/here/soft.npz"])
    fails(["run", "external.onnx", "--out", out], /also an input \(.*external\.onnx\.data\)/, { cwd });

  const [reading, appending] = [fs.openSync(at("m.relay"), "r"), fs.openSync(at("m.relay"), "a")];
  context.after(() => [reading, appending].map((descriptor) => fs.closeSync(descriptor)));
  fails(["show", "-", "--out", "m.relay"], /also an input \(<stdin>\)/, { cwd, stdio: [reading, "pipe", "pipe"] });
  const { stderr } = relayscope(["show", "m.relay"], { cwd, stdio: ["ignore", appending, "pipe"] });
  assert.match(stderr, /m\.relay: it is also standard output/);
  assertIntact();
});

test("the command opens a user's files only where that is recorded", () => {
  const opening = /\b(read|write|append|copy)File(Sync)?\b|\b(open|rename|cp)Sync\b|create(Read|Write)Stream/;
  const openers = fs
    .readdirSync(join(root, "cli"), { recursive: true })
    .filter((file) => file.endsWith(".ts") && opening.test(fs.readFileSync(join(root, "cli", file), "utf8")));
  // The last three read only the package's own files.
  assert.deepEqual(openers.sort(), ["files.ts", "writing.ts", "main.ts", "server.ts", "sharing.ts"].sort());
});

test("two outputs are never one file, though it is not there yet", onUnix, async (context) => {
  const { cwd, at } = await workspace(context);
  fs.symlinkSync("new.npz", at("ahead.relay"));
  fs.symlinkSync(".", at("here"));
  const source = ["source", "m.relay", "--params", "w.npz", "--out-params", "new.npz"];
  fails([...source, "--out-constants", "here/new.npz"], /written twice/, { cwd });
  fails(["show", ...source.slice(1), "--out", "ahead.relay"], /written twice/, { cwd });
  assert.ok(!fs.existsSync(at("new.npz")));
});

test("a replaced file keeps its mode, owner and symbolic links; a read-only one stays", onUnix, async (context) => {
  const { cwd, at } = await workspace(context);
  fs.writeFileSync(at("old.relay"), "old");
  fs.symlinkSync("old.relay", at("link.relay"));
  if (process.getuid() === 0) fs.chownSync(at("old.relay"), 1234, 4321);
  const access = ({ mode, uid, gid }) => ({ mode, uid, gid });
  for (const mode of [0o600, 0o775]) {
    fs.chmodSync(at("old.relay"), mode);
    const before = access(fs.statSync(at("old.relay")));
    succeeds(["show", "m.relay", "--out", "link.relay"], { cwd });
    assert.deepEqual(access(fs.statSync(at("old.relay"))), before);
  }
  assert.match(fs.readFileSync(at("old.relay"), "utf8"), /negative/);
  assert.ok(fs.lstatSync(at("link.relay")).isSymbolicLink());
  fs.chmodSync(at("old.relay"), 0o444);
  fails(["show", "m.relay", "--out", "old.relay"], /old\.relay: it is read-only/, { cwd });

  fs.mkdirSync(at("private"), { mode: 0o710 });
  succeeds(["reproduce", ...bound, "--node", "%0", "--out", "private/"], { cwd });
  assert.equal(fs.statSync(at("private")).mode & 0o777, 0o710);
});

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  test(`${signal} during a write leaves the old file, and no other`, onUnix, async (context) => {
    const cwd = scratchFolder(context);
    fs.writeFileSync(join(cwd, "out.npz"), "old");
    // The command signals itself once its draft is there, so nothing depends on timing.
    const interrupter = `
      import fs from "node:fs";
      import { syncBuiltinESMExports } from "node:module";
      const { writeFile } = fs.promises;
      fs.promises.writeFile = async (path, bytes, options) => {
        await writeFile(path, bytes, options);
        const alive = setInterval(() => {}, 1000);
        process.kill(process.pid, "${signal}");
        await new Promise((resolve) => options.signal.addEventListener("abort", resolve));
        clearInterval(alive);
      };
      syncBuiltinESMExports();`;
    const flags = ["--import", `data:text/javascript,${encodeURIComponent(interrupter)}`];
    const args = [...flags, program, "run", externalModel, "--out", "out.npz"];
    const [, ending] = await once(spawn(process.execPath, args, { cwd, stdio: "ignore" }), "exit");
    assert.equal(ending, signal);
    assert.deepEqual(fs.readdirSync(cwd), ["out.npz"]);
    assert.equal(fs.readFileSync(join(cwd, "out.npz"), "utf8"), "old");
  });
}

test("a name that promises another format is refused", async (context) => {
  const { cwd, at } = await workspace(context);
  const refused = [
    [["slice", "m.relay", "--to", "%0"], "x.tflite", /another framework's model.*Relay text; end it in \.relay/],
    [["source", "m.relay"], "x.ONNX", /says ONNX/],
    [["show", "m.relay"], "x.json", /says JSON/],
    [["show", "m.relay"], "x.npz", /says a file of tensors/],
    [["source", "m.relay", "--language", "python"], "x.mjs", /says JavaScript, and it would be Python/],
    [["link", ...bound], "x.html", /says HTML, and it would be a link/],
    [["html", ...bound], "x.pdf", /it would be HTML/],
    [["reproduce", ...bound, "--node", "%0"], "x.npz", /it would be a folder/],
  ];
  for (const [args, out, message] of refused) {
    fails([...args, "--out", out], message, { cwd });
    assert.ok(!fs.existsSync(at(out)));
  }
  for (const out of ["x.txt", "x", "x.v2"]) succeeds(["show", "m.relay", "--out", out], { cwd });
});

test("what is known not to fit is refused before the run", async (context) => {
  const { cwd, at } = await workspace(context);
  // %w has no value, so any run would fail for that.
  const lines = ["%0 = broadcast_to(%w, shape=[268435456])", "%1 = add(%0, %x)", "%2 = negative(%1)", "sum(%2)"];
  const input = programText({ x: [1], w: [1] }, lines);
  const refuses = (args, message, text = input) => fails(["run", "-", ...args], message, { cwd, input: text });
  refuses(["--out", "big.npz"], /cannot write big\.npz: the tensors take at least 3\.0 GiB/);
  refuses(["--until", "%1", "--out", "big.params"], /at least 2\.0 GiB/);
  refuses(["--keep", "%1..%2", "--out", "big.safetensors"], /at least 2\.0 GiB/);
  refuses(["--until", "%1", "--out", "two.npy"], /holds one tensor, not 2/);
  refuses(["--until", "%0", "--out", "fits.npz"], /--fill/);
  const open = programText({ x: ["?"], w: [268435456, 1] }, ["add(%w, %x)"]);
  refuses(["--input", "x=x.npy", "--out", "big.npz"], /at least 2\.0 GiB/, open);
  assert.ok(!fs.existsSync(at("big.npz")));

  const files = [{ name: "weights.npz", size: 300 * 2 ** 20, sha256: "0".repeat(64) }];
  checkPageSize({ model: input, files, inputs: {} });
  assert.throws(() => checkPageSize({ model: input, files, inputs: { x: pair } }), /a page holds 300 MiB/);
});
