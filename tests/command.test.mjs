// The `relayscope` command, run as a user runs it.
import assert from "node:assert/strict";
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { init, readTensor, writeTensor } from "relayscope";
import { fails, net, relayscope, succeeds } from "./support/command.mjs";
import {
  assertTensorClose,
  expectedTensors,
  externalModel,
  modelPath,
  readTensorFile,
  scratchFolder,
} from "./support/files.mjs";

const runs = (args, options) => succeeds(["run", ...args], options);

/** Arguments that run `body` on x = [-2, 0, 1, 5]. */
function onFourNumbers(context, body) {
  const folder = scratchFolder(context);
  const [model, input] = [join(folder, "model.relay"), join(folder, "x.npy")];
  writeFileSync(model, `def @main(%x: Tensor[(4), float32]) {\n${body}\n}\n`);
  writeFileSync(input, writeTensor({ dtype: "float32", shape: [4], data: Float32Array.of(-2, 0, 1, 5) }));
  return [model, "--input", input];
}

/** Makes the command take its output for a terminal, on a clock that gains a second at every look. */
const asTerminal = (variables) => ({
  env: {
    ...process.env,
    TERM: "xterm",
    NO_COLOR: "",
    NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(
      "process.stdout.isTTY = process.stderr.isTTY = true; let now = 0; performance.now = () => (now += 1000);",
    )}`,
    ...variables,
  },
});

before(() => init());

describe("what it prints", () => {
  test("a row a node, then the outputs", (context) => {
    const args = onFourNumbers(
      context,
      `%0 = nn.relu(%x);
       %1 = divide(%x, %0);
       %2 = split(%0, indices_or_sections=2);
       %3 = cast(%0, dtype="int32");
       (%1, %2, %3)`,
    );
    const { stdout } = runs([...args, "--keep", "%0..%3"]);
    assert.deepEqual(stdout.split("\n").slice(0, 6), [
      "name  operator  type        min  max  mean  not finite",
      "%0    nn.relu   float32[4]    0    5   1.5",
      "%1    divide    float32[4]    1    1     1  1 NaN, 1 inf",
      "%2.0  split     float32[2]    0    0     0",
      "%2.1  split     float32[2]    1    5     3",
      "%3    cast      int32[4]      0    5   1.5",
    ]);
    assert.match(stdout, / = \[-Infinity, NaN, 1, 1\]\n/);
  });

  test("--json has the statistics of TVM's tensors", async () => {
    const { nodes, outputs, generated } = JSON.parse(runs([...net, "--json"]).stdout);
    for (const [name, { shape, data }] of Object.entries(await expectedTensors("net-tensors"))) {
      const row = nodes.find((node) => node.name === name);
      assert.deepEqual(row.shape, shape);
      const expected = [Math.min(...data), Math.max(...data), data.reduce((a, b) => a + b) / data.length];
      assertTensorClose({ data: [row.min, row.max, row.mean] }, { data: expected }, name);
      if (name === "output") assertTensorClose({ data: outputs[0].head }, { data });
    }
    assert.deepEqual(generated, []);
  });

  test("--until stops at a TensorFlow name, and generated values are named", () => {
    const { stdout } = runs([modelPath("tf-scoped.relay"), "--fill", "3", "--until", "Rcnn_ctcV3/conv1/Relu"]);
    assert.deepEqual(stdout.match(/^%\d+/gm), ["%0", "%1"]);
    assert.match(stdout, /^name .* source name\n%0 .* Rcnn_ctcV3\/conv1\/Conv2D\n/);
    assert.match(stdout, /Generated, not real: Rcnn_ctcV3\/Inputs, Rcnn_ctcV3\/conv1\/kernel\n/);
  });

  test("an ONNX model's tensors go by their own names", () => {
    const { stdout } = runs([modelPath("conv-relu-pool.onnx"), "--fill", "0", "--keep", "/1/Relu_output_0"]);
    assert.match(stdout, /^\/1\/Relu_output_0 +Relu +float32\[1, 4, 32, 32\] +0 /m);
  });

  test("an ONNX model's external data is found beside it", () => {
    assert.match(runs([externalModel]).stdout, / = \[-1, -2, -3\]\n/);
  });

  test("--module picks from a log on standard input, and without it there is a warning", () => {
    const input = "def @main() {\n  add(1f, 2f)\n}\n\nAfter a pass:\ndef @main() {\n  add(1f, 4f)\n}\n";
    const first = runs(["-"], { input });
    assert.match(first.stdout, /output = 3\n/);
    assert.match(first.stderr, /^warning: .*2 modules/m);
    assert.match(runs(["-", "--module", "1"], { input }).stdout, /output = 5\n/);
  });

  test("a model's control characters are escaped, in the table, in JSON and in errors", () => {
    const name = "a\x1b]0\x07\x9b\u202eb";
    const input = `def @main(%${name}: Tensor[(2), float32]) {\n  nn.relu(%${name})\n}\n`;
    const results = [["--fill", "0"], ["--fill", "0", "--json"], []].map((args) =>
      relayscope(["run", "-", ...args], { input }),
    );
    for (const { stdout, stderr } of results) {
      assert.match(stdout + stderr, /\\u009b/);
      assert.doesNotMatch((stdout + stderr).replaceAll("\n", ""), /[\p{Cc}\u202e]/u);
    }
  });

  test("a terminal gets colour unless NO_COLOR is set, and a progress bar that is then wiped", () => {
    const coloured = runs(net, asTerminal());
    assert.ok(coloured.stdout.includes("\x1b[36m%0"));
    assert.match(coloured.stderr, /━.* \d+\/14/);
    assert.ok(coloured.stderr.endsWith("\r\x1b[K"));
    assert.ok(!runs(net, asTerminal({ NO_COLOR: "1" })).stdout.includes("\x1b"));
  });

  test("help has examples", () => {
    assert.match(relayscope(["--help"]).stdout, /^ {2}run +Run a model/m);
    assert.match(runs(["--help"]).stdout, /--keep NAME.*Examples:.*relayscope run model\.relay/s);
  });
});

describe("--out", () => {
  for (const format of ["npz", "params", "safetensors"]) {
    test(`saves exactly the kept tensors as .${format}`, async (context) => {
      const out = join(scratchFolder(context), `kept.${format}`);
      runs([...net, "--keep", "%3..%5", "--keep", "%12", "--out", out]);
      const [saved, expected] = [await readTensorFile(out), await expectedTensors("net-tensors")];
      assert.deepEqual(Object.keys(saved), ["%3", "%4", "%5", "%12"]);
      for (const name of Object.keys(saved)) assertTensorClose(saved[name], expected[name], name);
    });
  }

  test("saves one tensor as .npy", async (context) => {
    const out = join(scratchFolder(context), "one.npy");
    runs([...onFourNumbers(context, "negative(%x)"), "--out", out]);
    assert.deepEqual((await readTensor(readFileSync(out))).data, Float32Array.of(2, -0, -1, -5));
  });

  test("a failure leaves the old file and nothing else", (context) => {
    const cwd = scratchFolder(context);
    writeFileSync(join(cwd, "old.npy"), "old");
    fails(["run", ...net, "--out", "old.npy"], /holds one tensor/, { cwd });
    assert.deepEqual([readdirSync(cwd), readFileSync(join(cwd, "old.npy"), "utf8")], [["old.npy"], "old"]);
  });

  test("never replaces an input", (context) => {
    const cwd = scratchFolder(context);
    copyFileSync(modelPath("net.params"), join(cwd, "net.params"));
    fails(["run", net[0], "--params", "net.params", "--fill", "0", "--out", "./net.params"], /also an input/, { cwd });
  });
});

describe("errors", () => {
  test("show file, line, column, the source line and a caret", (context) => {
    const args = onFourNumbers(context, "\t%0 = nn.rellu(%x);\n%0");
    const [first, ...rest] = fails(["run", ...args], /nn\.relu/).split("\n");
    assert.ok(first.startsWith(`${args[0]}:2:7: error: `), first);
    assert.deepEqual(rest, [" 2 |  %0 = nn.rellu(%x);", "   |       ^", ""]);
  });

  test("show only the part of a long line around the caret", (context) => {
    const padding = `/* ${"-".repeat(5000)} */`;
    const args = onFourNumbers(context, `${padding} nn.relu(%x, %x, ;) ${padding}`);
    const [source, caret] = fails(["run", ...args], /:2:5\d\d\d: error/)
      .split("\n")
      .slice(-3);
    assert.equal(source[caret.indexOf("^")], ";");
    assert.ok(source.length < 120);
  });

  const mistakes = {
    "an unknown command": [["model.relay"], /try `relayscope run model\.relay`/],
    "an unknown option": [["run", net[0], "--kep", "%0"], /no option --kep/],
    "an option without its value": [["run", net[0], "--fill", "--json"], /--fill needs its SEED/],
    "a seed that is no number": [["run", net[0], "--fill", "x"], /whole number, not "x"/],
    "no model": [["run"], /MODEL is missing/],
    "a missing file": [["run", "absent.relay"], /cannot read absent\.relay: no such file/],
    "missing values": [["run", net[0]], /input.*--fill 0/s],
    "a blob that matches nothing": [
      ["run", net[0], "--params", modelPath("net-built.params")],
      /net-built\.params: error/,
    ],
    "an input of another shape": [["run", ...net.slice(0, 4), modelPath("tf-scoped-input.npy")], /1, 16, 32, 1/],
    "an array for one of many inputs": [["run", net[0], "--input", modelPath("net-input.npy")], /--input NAME=/],
    "an unknown node": [["run", ...net, "--keep", "%99"], /%99/],
    "an endless range": [["run", ...net, "--keep", "%0..%99999999999"], /longer than the model's 14 nodes/],
    "an unknown format": [["run", ...net, "--out", "tensors.csv"], /must end in \.npz/],
    "a missing folder": [["run", ...net, "--out", "absent/tensors.npz"], /cannot write absent\/tensors\.npz/],
  };
  for (const [name, [args, message]] of Object.entries(mistakes)) test(name, () => void fails(args, message));
});
