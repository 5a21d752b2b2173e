// The tables of Compare and Profile: their orders, their filters, and how they follow the selection.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { encodeLink, load, writeTensors } from "relayscope";
import { assertAccessible } from "./support/access.mjs";
import { importBundled } from "./support/bundle.mjs";
import { eventually } from "./support/chromium.mjs";
import { root } from "./support/files.mjs";
import { click, dropFiles, fileOf, pageTests, tensorHeading } from "./support/page.mjs";
import { floats, programText } from "./support/programs.mjs";
import { sceneFile } from "./support/scenes.mjs";

const { filterRows, naturalKey, sortRows } = await importBundled("web/logic/table.ts");
const pageTest = pageTests();

const drawer = (page) => page.locator(".drawer");
const rowNames = (page) => drawer(page).getByRole("rowheader").allTextContents();
const beginsWith = (page, ...names) =>
  eventually(async () => assert.deepEqual((await rowNames(page)).slice(0, names.length), names));
const heading = (page, name) => drawer(page).getByRole("columnheader", { name, exact: true });

async function open(page, scene) {
  const link = await encodeLink(scene, { base: page.url().split("#")[0] });
  await page.goto("about:blank");
  await page.goto(link);
}

test("names sort by their numbers, NaN is last either way, and each key is worked out once", () => {
  const rows = [2, Number.NaN, Infinity, 2].map((size, i) => ({ name: `%${11 - i}`, size }));
  let calls = 0;
  const columns = [
    { key: "name", sortBy: ({ name }) => ++calls && naturalKey(name) },
    { key: "size", sortBy: ({ size }) => size, descends: true },
  ];
  const namesBy = (order) => sortRows(rows, columns, order).map(({ name }) => name);
  assert.deepEqual([namesBy("name"), calls], [["%8", "%9", "%10", "%11"], 4]);
  assert.deepEqual(namesBy("size"), ["%9", "%11", "%8", "%10"]);
  assert.deepEqual(namesBy("-size"), ["%11", "%8", "%9", "%10"]);
  const layers = [{ name: "/layer.0/Add" }, { name: "/layer.1/Add" }, { name: "/layer_1/Add" }];
  assert.deepEqual(filterRows(layers, " add  LAYER.1", []), [layers[1]]);
});

/** 250 nodes, of which the reference has a small fault at %40 and a large one at %180. */
async function faultyChain() {
  const stepAt = (i, factor) => (i % 2 ? `negative(%${i - 1})` : `multiply(${i ? `%${i - 1}` : "%x"}, ${factor}f)`);
  const chain = (factors) =>
    programText({ x: [4] }, [
      ...Array.from({ length: 249 }, (_, i) => `%${i} = ${stepAt(i, factors[i] ?? 1)}`),
      "abs(%248)",
    ]);
  const inputs = { x: floats([4], [1, -2, 3, -4]) };
  const theirs = await (await load(chain({ 40: 1.01, 180: 2 }))).run(inputs);
  const files = [await sceneFile("theirs.npz", writeTensors(theirs.toRecord(), "npz"))];
  return { model: chain({}), inputs, reference: { files, rename: {} }, view: { drawer: "compare" } };
}

pageTest("Compare opens on the outputs and the worst layers, sorts, filters and finds the selection", async (page) => {
  await open(page, await faultyChain());
  await beginsWith(page, "%180", "%40");
  await drawer(page).getByText("1 to 100 of 250").waitFor();
  await drawer(page)
    .getByRole("list", { name: "Outputs" })
    .getByText(/^output (differs|inherited), /)
    .waitFor();
  assert.equal(await heading(page, "Own SNR").getAttribute("aria-sort"), "ascending");
  await assertAccessible(page);
  await drawer(page).getByRole("button", { name: "%40", exact: true }).click();
  await tensorHeading(page, "%40").waitFor();

  await click(page, "Graph order");
  await beginsWith(page, "%0", "%1");
  await heading(page, "Node").getByRole("button").press("Enter");
  await page.keyboard.press("Enter");
  await beginsWith(page, "output", "%248");
  assert.equal(await heading(page, "Node").getAttribute("aria-sort"), "descending");

  await page.getByLabel("Filter by verdict").selectOption("same");
  await beginsWith(page, "%39", "%38");
  await page.getByLabel("Filter by operator").selectOption("multiply");
  await page.getByLabel("Filter by name").fill("%3");
  await drawer(page).getByText("5 of 250 match").waitFor();
  assert.deepEqual(await rowNames(page), ["%38", "%36", "%34", "%32", "%30"]);
  await click(page, "Show the selected node");
  await drawer(page).getByText("201 to 250 of 250").waitFor();

  await page.locator(".graph-search").getByRole("searchbox").fill("%120");
  await page.keyboard.press("Enter");
  const row = drawer(page).locator("[aria-current=true]", { hasText: "%120" });
  const [inner, outer] = [await row.boundingBox(), await drawer(page).locator(".node-table-rows").boundingBox()];
  assert.ok(inner.y > outer.y && inner.y + inner.height <= outer.y + outer.height);
});

pageTest("Profile opens on the slowest, with shares that add up, or in the order of an old link", async (page) => {
  const lines = Array.from({ length: 120 }, (_, i) => `%${i + 1} = negative(%${i})`);
  const model = programText({ x: [512, 512] }, ["%0 = sum(nn.dense(%x, %x))", ...lines, "abs(%120)"]);
  await open(page, { model, view: { drawer: "profile" } });
  await drawer(page).getByText("1 to 100 of 123").waitFor();
  const sharesShown = async () =>
    (await drawer(page).locator(".profile-share").allTextContents()).map(Number.parseFloat);
  const opening = await sharesShown();
  assert.ok(opening[0] > 0);
  assert.deepEqual(
    opening,
    opening.toSorted((a, b) => b - a),
  );

  const stage = { optLevel: 3, disable: [], pass: "FuseOps", occurrence: 1 };
  const small = programText({ x: [256, 256] }, ["%0 = nn.dense(%x, %x)", "%1 = nn.softmax(%0)", "exp(%1)"]);
  await open(page, { model: small, stage, view: { drawer: "profile", "profile.order": "operations" } });
  assert.equal(await heading(page, "Operations").getAttribute("aria-sort"), "descending");
  const shares = await sharesShown();
  assert.ok(Math.abs(shares.reduce((a, b) => a + b) - 100) <= 0.05 * shares.length, String(shares));
});

pageTest("a float16 second model runs on our input, converted, and the tab says so", async (page) => {
  const inputs = { x: floats([4], [1, -2, 3, -4]) };
  await open(page, { model: programText({ x: [4] }, ["abs(%x)"]), inputs, view: { drawer: "compare" } });
  const half = programText({ x: "Tensor[(4), float16]" }, ["abs(%x)"]);
  await page.getByLabel("Choose files…").setInputFiles(fileOf("half.relay", half));
  await drawer(page)
    .locator(".notice", { hasText: /float16 for the second model: x/ })
    .waitFor();
  await drawer(page).getByRole("list", { name: "Outputs" }).getByText("output same").waitFor();
});

pageTest("a row that has no element out of tolerance says why it is at fault", async (page) => {
  // One channel is a thousand times the others, which its scale then rounds to zero.
  const x = floats(
    [1, 4, 4, 4],
    Array.from({ length: 64 }, (_, i) => (i < 16 ? 1000 : 1) * (1 + (i % 5) / 5)),
  );
  const modelOf = (...lines) =>
    programText({ x: [1, 4, 4, 4] }, ["%0 = nn.max_pool2d(%x, pool_size=[1, 1])", ...lines]);
  const second = modelOf(
    '%1 = qnn.quantize(%0, 15f, 0, out_dtype="int8")',
    "%2 = qnn.dequantize(%1, 15f, 0)",
    "abs(%2)",
  );
  const reference = { model: second, files: [], rename: {} };
  await open(page, { model: modelOf("abs(%0)"), inputs: { x }, reference, view: { drawer: "compare" } });
  await drawer(page)
    .getByRole("cell", { name: /^Rounding wipes out 3 of 4 channels/ })
    .waitFor();
});

pageTest("a small graph stays in sight when a tab opens below it", async (page) => {
  await open(page, { model: programText({ x: [4] }, ["%0 = abs(%x)", "%1 = exp(%0)", "negative(%1)"]) });
  const last = page.locator(".pane-graph").getByRole("button", { name: /^output, negative/ });
  await last.waitFor();
  await click(page, "Profile");
  await eventually(async () => assert.ok((await last.boundingBox()).y < (await drawer(page).boundingBox()).y - 20));
});

pageTest("Polygraphy's inputs and outputs can be dropped on the tab, and the run takes those inputs", async (page) => {
  const pathOf = (name) => join(root, "tests/fixtures/polygraphy", name);
  await dropFiles(page, [pathOf("model.onnx")]);
  await page.getByText(/Ran \d+ layers/).waitFor();
  await click(page, "Compare");
  await dropFiles(page, ["inputs.json", "outputs.json"].map(pathOf), ".compare");
  await drawer(page)
    .getByText(/No difference/)
    .waitFor();
});
