// A scene keeps the reading of its text. The fixtures were made by the last build that guessed, with its fingerprints.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { checkFingerprint, decodeLink, decodePage, encodeLink, SceneComparer, SceneRunner } from "relayscope";
import { figureTests, numbers } from "./support/figures.mjs";
import { root } from "./support/files.mjs";
import { editor, output, pageTests, paste } from "./support/page.mjs";
import { reopen, storeVersion1 } from "./support/workspaces.mjs";

const fixture = (name) => readFileSync(join(root, "tests/fixtures/links", `version1-guessed${name}`), "utf8");

async function reproduces(scene) {
  const { trace } = await new SceneRunner().run(scene);
  return checkFingerprint(trace, scene.fingerprint).reproduced;
}

test("old links and pages give what they gave, also when shared again", async () => {
  for (const scene of [await decodeLink(fixture(".txt")), await decodePage(fixture("-page.html"))]) {
    assert.equal(await reproduces(scene), true);
    assert.equal(await reproduces(await decodeLink(await encodeLink(scene))), true);
    await assert.rejects(reproduces({ ...scene, tvm: undefined }), { message: /two readings/ });
  }
});

test("so does one whose guesses were those of no release", async () => {
  const scene = await decodeLink(fixture("-mixed.txt"));
  assert.equal(await reproduces(scene), true);
  for (const tvm of ["0.6", "0.7", "0.11", "0.19"]) assert.equal(await reproduces({ ...scene, tvm }), false, tvm);
});

test("a second model has a reading of its own", async () => {
  const scene = await decodeLink(fixture("-reference.txt"));
  const [run, comparer] = [await new SceneRunner().run(scene), new SceneComparer()];
  assert.equal((await comparer.compare(scene, run)).first, null);
  const older = await decodeLink(await encodeLink({ ...scene, reference: { ...scene.reference, tvm: "0.7" } }));
  assert.equal((await comparer.compare(older, run)).first, "%0");
});

const { scene: saved } = JSON.parse(fixture("-work.json"));
const [transposed, plain] = [
  [5, 11, 11, 25],
  [7, 10, 15, 22],
];

test("a new link keeps its choice, or the lack of one", async () => {
  const runner = new SceneRunner();
  const reopen = async (tvm) => {
    const link = await encodeLink({ model: saved.model, tvm });
    assert.match(link, /^#scene=2\./);
    return [...(await runner.run(await decodeLink(link))).trace.outputs[0].data];
  };
  assert.deepEqual([await reopen("0.7"), await reopen("0.19")], [transposed, plain]);
  await assert.rejects(reopen(undefined), { message: /two readings/ });
});

const pageTest = pageTests();
const choice = (within, name) => within.getByRole("alert").getByRole("button", { name });

pageTest("the page asks for the release, and keeps the answer", async (page) => {
  await paste(page, saved.model);
  await choice(page, "TVM 0.7").waitFor();
  await page.reload();
  await choice(page, "TVM 0.7").click();
  assert.deepEqual(await output(page), transposed);
  await page.reload();
  assert.deepEqual(await output(page), transposed);
  await page.getByLabel("Printed by").selectOption("TVM 0.12 or later");
  assert.deepEqual(await output(page), plain);
});

pageTest("work that was saved with a guess keeps it until its text changes", async (page) => {
  await storeVersion1(page, JSON.parse(fixture("-work.json")));
  await page.reload();
  await reopen(page, "Your saved work");
  assert.deepEqual(await output(page), plain);
  await page.reload();
  assert.deepEqual(await output(page), plain);
  await reopen(page, "Your previous model");
  await editor(page).getByText("negative").waitFor();
  assert.deepEqual(await output(page), [-7, -10, -15, -22]);
  await editor(page).press("ControlOrMeta+End");
  await page.keyboard.type(" ");
  await choice(page, "TVM 0.7").waitFor();
});

figureTests()("a figure takes the release as an attribute, or asks its reader", async ({ page, embed }) => {
  await embed(`<relay-scope tvm="0.7" loading="eager">${saved.model}</relay-scope>`);
  const figure = page.locator("relay-scope");
  assert.deepEqual(await numbers(figure), transposed);
  await figure.evaluate((element) => element.removeAttribute("tvm"));
  await choice(figure, "TVM 0.12 or later").click();
  assert.deepEqual(await numbers(figure), plain);
});
