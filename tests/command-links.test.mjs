// `relayscope link`, `html` and `open`, run as a user runs them.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { describe, test } from "node:test";
import { checkFingerprint, decodeLink, decodePage, init, SceneRunner, writeTensor } from "relayscope";
import { startServer } from "./support/browser.mjs";
import { fails, net, succeeds } from "./support/command.mjs";
import { assertTensorClose, expectedTensors, externalModel, modelPath, scratchFolder } from "./support/files.mjs";

async function reproduce(scene, readFile) {
  const { trace } = await new SceneRunner(readFile).run(scene);
  assert.equal(checkFingerprint(trace, scene.fingerprint).reproduced, true);
  return trace;
}

/** The arguments for a model whose input is too large for a link. */
async function withLargeInput(context) {
  await init();
  const [model, input] = ["sum.relay", "ones.npy"].map((name) => join(scratchFolder(context), name));
  writeFileSync(model, "def @main(%x: Tensor[(20000), float32]) { sum(%x) }");
  writeFileSync(input, writeTensor({ dtype: "float32", shape: [20000], data: new Float32Array(20000).fill(1) }));
  return [model, "--input", input];
}

async function opened(context, ...args) {
  const server = await startServer(...args);
  context.after(server.stop);
  return server.url;
}

async function servedScene(url) {
  const token = new URL(url).hash.replace("#served=", "");
  return decodeLink(await (await fetch(new URL(`served/${token}/scene`, url))).text());
}

describe("link", () => {
  test("prints only a URL, which gives TVM's values, and warns that it is long and local", async () => {
    const { stdout, stderr } = succeeds(["link", ...net, "--select", "%3", "--note", "Look"]);
    assert.match(stdout, /^http:\/\/127\.0\.0\.1:8130\/#scene=\S+\n$/);
    assert.match(stderr, /too long for chat.*local address/s);
    const scene = await decodeLink(stdout);
    assert.deepEqual([scene.selection, scene.note], ["%3", "Look"]);
    assertTensorClose((await reproduce(scene)).get("%3"), (await expectedTensors("net-tensors"))["%3"]);
  });

  test("has nothing to warn of for a paste with a seed and a public base", async () => {
    const args = ["link", "-", "--fill", "5", "--until", "%2", "--keep", "%0..%1", "--base", "https://example.org/a/"];
    const { stdout, stderr } = succeeds(args, { input: readFileSync(modelPath("net.relay")) });
    const scene = await decodeLink(stdout);
    assert.deepEqual([stderr, stdout.split("#")[0], scene.seed], ["", "https://example.org/a/", 5]);
    assert.deepEqual((await reproduce(scene)).names, ["%0", "%1", "%2"]);
  });

  test("says when values are generated without being asked for", () => {
    assert.match(succeeds(["link", modelPath("net.relay")]).stderr, /generated as with --fill 0: input/);
  });

  test("refuses what would not open as it was meant", () => {
    fails(["link", ...net, "--select", "%300"], /%300/);
    fails(["link", modelPath("net.relay"), "--params", modelPath("mobilenet-head.params")], /mobilenet-head\.params: /);
    fails(["link", "-"], /<stdin>:1:\d+: error/, { input: "def @main(%x: float32) { nn.rellu(%x) }" });
  });
});

describe("html", () => {
  test("holds an ONNX model and its external data", async (context) => {
    const out = join(scratchFolder(context), "run.html");
    succeeds(["html", externalModel, "--out", out]);
    const trace = await reproduce(await decodePage(readFileSync(out, "utf8")));
    assert.deepEqual([...trace.outputs[0].data], [-1, -2, -3]);
    assert.equal((await decodeLink(await opened(context, out))).model.name, "external.onnx");
  });

  test("needs a file to write, which is not one that it reads", async (context) => {
    const args = await withLargeInput(context);
    fails(["html", ...args], /--out FILE is missing/);
    fails(["html", ...args, "--out", args[0]], /also an input/);
  });
});

describe("open", () => {
  test("serves the page with the headers for threads, and nothing else to anyone else", async (context) => {
    const url = new URL(await opened(context, ...net));
    const ask = async (options) => (await once(request(url, options).end(), "response"))[0].resume();
    const { headers, statusCode } = await ask({});
    assert.deepEqual(
      [url.hostname, statusCode, headers["cross-origin-opener-policy"], headers["cross-origin-embedder-policy"]],
      ["127.0.0.1", 200, "same-origin", "require-corp"],
    );
    assert.equal((await ask({ headers: { host: "localhost.example.org" } })).statusCode, 403);
    assert.equal((await ask({ method: "POST" })).statusCode, 405);
    for (const path of ["/../../package.json", "/%2e%2e/cli/main.js", "/served/", "/net.params", "/app"]) {
      assert.equal((await ask({ path })).statusCode, 404, path);
    }
    fails(["open", "--no-browser", "--port", url.port], /cannot listen on port/);
  });

  test("takes another copy's link, and the large file that the link only names", async (context) => {
    const args = await withLargeInput(context);
    const { url: link, needs } = JSON.parse(
      succeeds(["link", ...args, "--json", "--base", "https://a.example"]).stdout,
    );
    assert.deepEqual(needs, ["ones.npy"]);
    const url = await opened(context, link, ...args.slice(1));
    const download = async (file) => new Uint8Array(await (await fetch(new URL(file.url, url))).arrayBuffer());
    assert.deepEqual([...(await reproduce(await servedScene(url), download)).outputs[0].data], [20000]);

    const refuses = (rest, message) => fails(["open", ...rest, "--no-browser", "--port", "0"], message);
    refuses([link, "--input", modelPath("net-input.npy")], /net-input\.npy is not one of the link's files/);
    refuses([link.slice(0, -20)], /cut short/);
    refuses([link, "--fill", "1"], /a link has its own/);
    refuses(["--fill", "1"], /needs a MODEL/);
  });
});
