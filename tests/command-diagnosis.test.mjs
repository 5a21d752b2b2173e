// `relayscope run` with its checks, `relayscope reproduce`, and what all the subcommands have in common.
import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { checkFingerprint, decodeLink, init, SceneRunner, writeTensor } from "relayscope";
import { fails, jsonOf, net, relayscope, succeeds } from "./support/command.mjs";
import { scratchFile, scratchFolder } from "./support/files.mjs";
import { floats, programText } from "./support/programs.mjs";

await init();

/** Arguments that run these lines on x = [4, -1]. */
function onTwoNumbers(context, ...lines) {
  const input = scratchFile(context, "x.npy", writeTensor(floats([2], [4, -1])));
  return [scratchFile(context, "model.relay", programText({ x: [2] }, lines)), "--input", input];
}
const withNaN = (context) => onTwoNumbers(context, "%0 = multiply(%x, 4f)", "%1 = sqrt(%0)", "negative(%1)");

describe("run", () => {
  test("--check-finite explains the first NaN and exits with 1, even if that node is not kept", (context) => {
    const args = ["run", ...withNaN(context), "--check-finite", "--keep", "output"];
    const { status, stdout } = relayscope(args);
    assert.equal(status, 1);
    assert.match(stdout, /\n%1\[1\] is NaN: .*%0\[1\] = -4/);
    const { nonFinite } = JSON.parse(relayscope([...args, "--json"]).stdout);
    assert.deepEqual([nonFinite.name, nonFinite.value, nonFinite.cause], ["%1", "NaN", "negative-root"]);
    assert.match(succeeds(["run", ...net, "--check-finite"]).stdout, /Every value is finite\.\n$/);
  });

  test("--check-finite exits with 1 only if the outputs depend on the value", (context) => {
    const check = (...lines) => relayscope(["run", ...onTwoNumbers(context, ...lines), "--check-finite", "--json"]);
    const discarded = check("%0 = log(%x)", "where(less(%x, 1f), %x, %0)");
    assert.deepEqual([discarded.status, JSON.parse(discarded.stdout).nonFinite.benign], [0, true]);
    const swallowed = check("%0 = exp(multiply(%x, 25f))", "%1 = log(%0)", "minimum(%1, 120f)");
    const { benign, swallowed: where } = JSON.parse(swallowed.stdout).nonFinite;
    assert.deepEqual([swallowed.status, benign], [1, false]);
    assert.deepEqual(where.outputs[0].element, { index: [0], value: 120, expected: 100 });
  });

  test("--health lists what would overflow float16", (context) => {
    const { stdout } = succeeds(["run", ...onTwoNumbers(context, "multiply(%x, 20000f)"), "--health"]);
    assert.match(stdout, /Dead channels: none\n.*\nOverflows of float16:\n {2}.*output/);
  });

  test("--profile counts a convolution's arithmetic", () => {
    const { profile } = jsonOf(["run", ...net, "--profile"]);
    assert.equal(profile.nodes[0].multiplyAdds, 8 * 16 * 16 * 27);
    const { stdout } = succeeds(["run", ...net, "--profile", "--kernels", "reference"]);
    assert.match(stdout, /^%0 +nn\.conv2d +\d+\.\d{3} +\S+% +111k +3\.94k +8\.19k +reference$/m);
  });
});

describe("reproduce", () => {
  test("by default gives a link to the node that makes the NaN, with its real operand", async (context) => {
    const scene = await decodeLink(succeeds(["reproduce", ...withNaN(context), "--note", "Why?"]).stdout);
    const { model, trace } = await new SceneRunner().run(scene);
    assert.deepEqual([model.nodes.map(({ op }) => op), scene.note], [["sqrt"], "Why?"]);
    assert.deepEqual([...trace.outputs[0].data], [4, Number.NaN]);
    assert.equal(checkFingerprint(trace, scene.fingerprint).reproduced, true);
  });

  test("writes a new folder, whose files compare takes", (context) => {
    const cwd = scratchFolder(context);
    const args = ["reproduce", ...net, "--node", "%8", "--from", "%4", "--out", "bug"];
    succeeds(args, { cwd });
    assert.deepEqual(readdirSync(join(cwd, "bug")), ["expected.npz", "inputs.npz", "model.relay"]);
    const compared = jsonOf(["compare", "bug/model.relay", "bug/expected.npz", "--input", "bug/inputs.npz"], { cwd });
    assert.deepEqual([compared.first, compared.nodes], [null, 4]);
    fails(args, /bug: it is there already/, { cwd });
    assert.deepEqual(readdirSync(cwd), ["bug"]);
  });

  test("needs a node if all is finite", () => void fails(["reproduce", ...net], /--node NAME/));
});

describe("every subcommand", () => {
  const name = "a\x1b]0\x07\x9b\u202eb";
  const hostile = `def @main(%${name}: Tensor[(2), float32]) {\n  %0 = log(negative(abs(%${name})));\n  exp(%0)\n}\n`;
  const fill = ["--fill", "0"];
  const usages = {
    show: [],
    slice: ["--to", "%0"],
    source: [],
    passes: ["--diff"],
    lower: [],
    compare: [...fill, "--opt-level", "3"],
    reproduce: fill,
  };
  for (const [command, options] of Object.entries(usages)) {
    test(`${command} escapes control characters, and gives results and errors as JSON`, () => {
      const run = (input, ...rest) => relayscope([command, "-", ...options, ...rest], { input });
      const [plain, json] = [run(hostile), run(hostile, "--json")];
      assert.deepEqual([plain.status, json.status], [0, 0], plain.stderr);
      assert.doesNotMatch((plain.stdout + plain.stderr + json.stdout).replaceAll("\n", ""), /[\p{Cc}\u202e]/u);
      assert.ok(Array.isArray(JSON.parse(json.stdout).warnings));
      const broken = run("def @main(%x: float32) {\n  nn.rellu(%x)\n}", "--json");
      const { message, ...place } = JSON.parse(broken.stdout).error;
      assert.deepEqual([broken.status, place], [2, { code: "operator", file: "<stdin>", line: 2, column: 3 }]);
      assert.match(message, /nn\.relu/);
    });
  }

  test("a mistake in the command line is JSON too", () => {
    const { status, stdout } = relayscope(["html", "model.relay", "--json"]);
    assert.deepEqual([status, JSON.parse(stdout).error.code], [2, "argument"]);
  });
});
