// Links and exported pages: what they carry, and what becomes of one that is mangled, cut or made up.
import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "node:test";
import { deflateSync } from "node:zlib";
import fc from "fast-check";
import {
  checkFingerprint,
  decodeLink,
  decodePage,
  encodeLink,
  encodePage,
  fingerprintOf,
  isLocalAddress,
  linkWarnings,
  SceneRunner,
  withSmallFiles,
} from "relayscope";
import { modelPath, root } from "./support/files.mjs";

const base = "https://example.org/relayscope/";
const blank = { model: "", files: [], rename: {}, inputs: {}, seed: 0, until: [], edits: [], view: {} };
const fixture = (name) => readFileSync(join(root, "tests/fixtures/links", name), "utf8");
const sha256 = (bytes) => createHash("sha256").update(bytes).digest("hex");
const fileOf = (name, bytes) => ({ name, size: bytes.length, sha256: sha256(bytes), bytes: Uint8Array.from(bytes) });

/** A link as another program would write it. */
function linkOf(json, attached = Buffer.alloc(0)) {
  const text = typeof json === "string" ? json : JSON.stringify(json);
  const data = deflateSync(Buffer.concat([Buffer.from(`${text}\0`), attached])).toString("base64url");
  return `${base}#scene=1.${data.length}.${data}z`;
}

describe("version 1 still opens", () => {
  test("a link with every field, written by Python with NumPy's fingerprint", async () => {
    const scene = await decodeLink(fixture("version1-every-field.txt"));
    const { model, files, fingerprint, ...rest } = scene;
    assert.deepEqual(rest, {
      module: 0,
      rename: { bias: "b" },
      inputs: { x: { dtype: "float32", shape: [2, 3], data: Float32Array.of(1, 2, 3, -4, 5, 6) } },
      seed: 7,
      until: ["%2"],
      edits: [
        { kind: "replace", node: "b", tensor: { dtype: "float32", shape: [3], data: Float32Array.of(1, 0, 7) } },
        { kind: "zero", node: "%0", axis: 1, index: 1 },
      ],
      selection: "%1",
      view: { "graph.colour": "nan", "tensor.zoom": 2, "later.setting": true },
      note: "Où est le NaN ?",
    });
    assert.deepEqual([files[0].parameter, files[1].url, files[1].sha256], ["w", "data/b.npy", files[0].sha256]);
    const { trace } = await new SceneRunner(async () => files[0].bytes).run(scene);
    assert.deepEqual([...trace.get("%1").data], [1.5, 0, 4, -1, 0, 1]);
    assert.deepEqual(fingerprintOf(trace), fingerprint);
  });

  test("a link that depends on generated values", async () => {
    const scene = await decodeLink(fixture("version1-seed.txt"));
    const { trace } = await new SceneRunner().run(scene);
    const { reproduced, checked } = checkFingerprint(trace, scene.fingerprint);
    assert.deepEqual([reproduced, checked], [true, trace.names.length]);
  });

  test("an exported page with ONNX and external data", async () => {
    const scene = await decodePage(fixture("version1-page.html"));
    const { trace } = await new SceneRunner().run(scene);
    assert.deepEqual([...trace.outputs[0].data], [-1, -2, -3]);
    assert.equal(checkFingerprint(trace, scene.fingerprint).reproduced, true);
  });
});

describe("a link", () => {
  test("gives back any text, name and tensor bit for bit", async () => {
    const text = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("__proto__", "\0", "\ud800", "</script>"));
    const tensor = fc.oneof(
      fc.float32Array().map((data) => ({ dtype: "float32", shape: [data.length], data })),
      fc.bigInt64Array().map((data) => ({ dtype: "int64", shape: [1, data.length], data })),
      fc.uint16Array({ minLength: 3 }).map((all) => ({ dtype: "float16", shape: [], data: all.subarray(1, 2) })),
    );
    const roundTrip = async (model, name, input, bytes, seed) => {
      const parts = { model, seed, inputs: { [name]: input }, view: { [name]: model }, files: [fileOf(name, bytes)] };
      assert.deepEqual(await decodeLink(await encodeLink(parts, { base })), { ...blank, ...parts });
    };
    await fc.assert(fc.asyncProperty(text, text, tensor, fc.uint8Array(), fc.maxSafeInteger(), roundTrip));
  });

  test("to a MobileNet head with a seed and a fingerprint fits in a chat message", async () => {
    const scene = { ...blank, model: readFileSync(modelPath("mobilenet-head.relay"), "utf8"), seed: 3 };
    const { trace } = await new SceneRunner().run(scene);
    const link = await encodeLink({ ...scene, fingerprint: fingerprintOf(trace) }, { base: `${base}#old` });
    assert.match(link, /^https:\/\/example\.org\/relayscope\/#scene=1\.\d+\.[\w-]+z$/);
    assert.ok(link.length < 2000, `${link.length} characters`);
    assert.deepEqual(linkWarnings(link), []);
  });

  test("carries small files, and names those that are large or have a URL", async () => {
    const [small, large] = [fileOf("small", randomBytes(3000)), fileOf("large", randomBytes(70_000))];
    const files = [{ ...small, bytes: undefined }, large, { ...small, url: "small.npy" }];
    const link = await encodeLink(await withSmallFiles({ ...blank, files }, async () => small.bytes), { base });
    const named = ({ bytes, ...file }) => file;
    assert.deepEqual((await decodeLink(link)).files, [small, named(large), named(files[2])]);
    assert.match(linkWarnings(link).join(), /too long for chat/);
  });

  test("is known to be local by its address", () => {
    const hosts = (list) => list.split(" ").map((host) => isLocalAddress(`http://${host}/`));
    assert.ok(hosts("localhost:1 127.0.0.1 [::1] 192.168.0.2 172.20.1.1 box box.local").every(Boolean));
    assert.ok(!hosts("example.org 172.32.0.1 10.example.org [2001:db8::1] localhost.example.org").some(Boolean));
    assert.ok(isLocalAddress("file:///report.html"));
  });

  test("is not made of a scene that would not open, or on a base that is no address", async () => {
    const wrong = { x: { dtype: "float32", shape: [3], data: Float32Array.of(1) } };
    await assert.rejects(encodeLink({ model: "", inputs: wrong }), { code: "argument", message: /4 bytes.* 12/ });
    await assert.rejects(encodeLink({}), { code: "argument" });
    await assert.rejects(encodeLink(blank, { base: "example.org" }), { code: "argument", message: /base/ });
    await assert.rejects(encodeLink({ model: "x".repeat(200) }, { limit: 100 }), { code: "limit" });
  });
});

describe("a link that was passed on", () => {
  const link = fixture("version1-every-field.txt").trim();
  const wrapped = link.match(/.{1,60}/g);
  const mangled = {
    "in a sentence": `See (${link}). Thanks!`,
    "wrapped and quoted": `> ${wrapped.join("\r\n> ")}`,
    "wrapped, then pasted into an address bar": new URL(wrapped.join(" \u200b")),
    "by two redirectors": `https://example.com/?to=${encodeURIComponent(encodeURIComponent(link))}&from=mail`,
    "in Markdown, shortened and escaped": `[${link.slice(0, 70)}...](${link.replaceAll("_", "\\_")})`,
  };
  for (const [how, text] of Object.entries(mangled)) {
    test(`opens ${how}`, async () => assert.deepEqual(await decodeLink(text), await decodeLink(link)));
  }

  test("says that it is cut, wherever that is", async () => {
    for (let end = 0; end < link.length - 1; end++) {
      await assert.rejects(decodeLink(link.slice(0, end)), { code: "link", message: /cut short/ }, `at ${end}`);
    }
  });

  test("says that it is damaged, whichever character is", async () => {
    for (let i = link.indexOf("=") + 3; i < link.length - 2; i++) {
      const damaged = link.slice(0, i) + (link[i] === "7" ? "2" : "7") + link.slice(i + 1);
      await assert.rejects(decodeLink(damaged), { code: "link", message: /damaged/ }, `at ${i}`);
    }
  });

  test("says that it is from a newer release", async () => {
    await assert.rejects(decodeLink(`${base}#scene=3~anything`), { code: "link", message: /newer.*version 3/ });
  });
});

describe("a link from a stranger", () => {
  const file = { name: "w", size: 1, sha256: "0".repeat(64) };
  const bytes = (start, length) => ({ dtype: "uint8", shape: [length], data: [start, length] });
  const refused = {
    "a script's URL": [{ files: [{ ...file, url: " java\nscript:void 0" }] }, /URL must be/],
    "a URL on disk": [{ files: [{ ...file, url: "file:///w.npy" }] }, /URL must be/],
    "a URL with a password": [{ files: [{ ...file, url: "https://a:b@example.org/" }] }, /URL must be/],
    "a hash that is none": [{ files: [{ ...file, sha256: "abc" }] }, /files\[0\].sha256/],
    "a model that is a number": [{ model: 1 }, /model must be/],
    "a note that is an object": [{ note: { type: "img" } }, /note must be a string/],
    "a nested setting": [{ view: { a: {} } }, /view\["a"\]/],
    "an inherited name for a dtype": [{ inputs: { x: { ...bytes(0, 4), dtype: "constructor" } } }, /dtype/],
    "a shape beyond its data": [{ inputs: { x: { ...bytes(0, 4), shape: [2 ** 40] } } }, /has 4 bytes/],
    "data beyond the end": [{ inputs: { x: bytes(2, 4) } }, /is not there/],
    "the same data twice": [{ inputs: { x: bytes(0, 4), y: bytes(0, 4) } }, /is not there/],
    "an unknown edit": [{ edits: [{ kind: "double", node: "%0" }] }, /edits\[0\].kind/],
    "endless entries": [{ until: Array(20_000).fill("%0") }, /more than 10000/],
  };
  for (const [what, [fields, message]] of Object.entries(refused)) {
    test(`is refused for ${what}`, () =>
      assert.rejects(decodeLink(linkOf({ model: "", ...fields }, Buffer.alloc(4))), { code: "link", message }));
  }

  test("with anything in any field opens or is refused in the library's words", async () => {
    const key = fc.constantFrom(..."model module files rename inputs seed until edits view fingerprint".split(" "));
    const opens = async (name, value) => {
      const outcome = await decodeLink(linkOf({ model: "", [name]: value })).catch((error) => error);
      assert.ok(outcome.code === "link" || Array.isArray(outcome.files), outcome.stack);
    };
    await fc.assert(fc.asyncProperty(key, fc.jsonValue(), opens), { numRuns: 300 });
  });

  test("cannot expand without bound", () =>
    assert.rejects(decodeLink(linkOf({ model: "" }, Buffer.alloc(2 ** 25))), { code: "limit", message: /32 MiB/ }));

  test("cannot set a prototype, add fields, or give a false hash for a file that it carries", async () => {
    const files = JSON.stringify([{ ...file, data: [0, 2] }]);
    const json = `{"model":"","__proto__":{"note":"a"},"later":1,"rename":{"__proto__":"b"},"files":${files}}`;
    assert.deepEqual(await decodeLink(linkOf(json, Buffer.from("hi"))), {
      ...blank,
      rename: { ["__proto__"]: "b" },
      files: [fileOf("w", Buffer.from("hi"))],
    });
  });
});

test("an exported page holds every file, and none of the user's text as markup", async () => {
  const template = fixture("version1-page.html");
  const large = fileOf("</script><!--", randomBytes(100_000));
  const scene = { ...blank, model: "</script><script>$&", note: "$'<img src=x>", files: [large] };
  const page = await encodePage(template, { ...scene, files: [{ ...large, bytes: undefined }] }, () => large.bytes);
  assert.equal(page.replace(/#scene=[\w.-]+/, ""), template.replace(/#scene=[\w.-]+/, ""));
  assert.deepEqual(await decodePage(page), scene);
  await assert.rejects(decodePage(page.slice(0, 5000)), { code: "link", message: /cut short/ });
  await assert.rejects(decodePage("<!doctype html>"), { code: "file" });
});
