// In Chromium, the page, an exported page and <relay-scope> make the very tensor that the command makes of an image.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { succeeds } from "./support/command.mjs";
import { figureTests, numbers } from "./support/figures.mjs";
import { readTensorFile, root, scratchFile, scratchFolder } from "./support/files.mjs";
import { download, pageTests, paste, pickFiles, settled } from "./support/page.mjs";
import { programText } from "./support/programs.mjs";

const [pageTest, figureTest] = [pageTests(), figureTests()];

const fixture = (name) => join(root, "tests/fixtures/images", name);
const kinds = await readTensorFile(fixture("kinds.npz"));
const bytesOf = (name) => (kinds[name] ? Buffer.from(kinds[name].data) : readFileSync(fixture(name)));
const text = programText({ x: [1, 3, 5, 7] }, ["copy(%x)"]);

async function byCommand(context, name, ...options) {
  const out = join(scratchFolder(context), "x.npz");
  succeeds(["run", "-", "--input", scratchFile(context, name, bytesOf(name)), ...options, "--out", out], {
    input: text,
  });
  return (await readTensorFile(out)).output;
}

async function byPage(page, name, choices = {}) {
  await pickFiles(page, { name, mimeType: "application/octet-stream", buffer: bytesOf(name) });
  await page.getByLabel(`${name}, resized`).waitFor();
  for (const [label, option] of Object.entries(choices))
    await page.getByLabel(label, { exact: true }).selectOption(option);
  await page.getByRole("button", { name: "Use", exact: true }).click();
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await page.getByText("1 given").waitFor();
  return download(page, "output");
}

pageTest("the page's tensor has the command's bits", async (page, context) => {
  await paste(page, text);
  await page.getByText("1 generated").waitFor();
  for (const name of ["colour-alpha-16-interlaced.png", "palette-2-alpha.png", "ycck-420.jpg", "turned-6.jpg"])
    assert.deepEqual(await byPage(page, name), await byCommand(context, name), name);
  assert.deepEqual(
    await byPage(page, "alpha.png", { Resize: "Fit, with black bars", "Where it is transparent": "white" }),
    await byCommand(context, "alpha.png", "--resize", "fit", "--background", "white"),
  );
  // The browser decodes this one, which holds the PNG's pixels.
  assert.deepEqual(await byPage(page, "wide.webp"), await byCommand(context, "wide.png"));

  await pickFiles(page, { name: "cut.jpg", mimeType: "image/jpeg", buffer: bytesOf("cmyk.jpg").subarray(0, -30) });
  await page.getByText("cut.jpg: cannot read the JPEG image: it is cut short").waitFor();
});

pageTest("so has an exported page's, offline", async (page, context) => {
  const out = join(scratchFolder(context), "run.html");
  succeeds(["html", "-", "--fill", "0", "--out", out], { input: text });
  await page.goto(pathToFileURL(out).href);
  await page.getByText("1 generated").waitFor();
  await settled(page);
  for (const name of ["cmyk.jpg", "grey-16.png"])
    assert.deepEqual(await byPage(page, name), await byCommand(context, name), name);
});

figureTest("and so has a figure's", async ({ page, embed, context }) => {
  await page.route(/\.(jpg|png)$/, (route) => route.fulfill({ body: bytesOf(route.request().url().split("/").pop()) }));
  await embed(`<relay-scope inputs='{"x": "ycck.jpg"}'>${text}</relay-scope>`);
  const figure = page.locator("relay-scope");
  assert.deepEqual(await numbers(figure), [...(await byCommand(context, "ycck.jpg")).data]);

  const evaluate = (x) =>
    figure.evaluate(
      async (element, inputs) => [...(await element.evaluate(["output"], { inputs })).values.output.data],
      {
        x,
      },
    );
  const wanted = await byCommand(context, "grey-alpha-16.png", "--resize", "stretch", "--normalise", "imagenet");
  assert.deepEqual(await evaluate({ image: "grey-alpha-16.png", resize: "stretch", normalise: "imagenet" }), [
    ...wanted.data,
  ]);
  await assert.rejects(evaluate({ image: "ycck.jpg", resize: "squash" }), /resize may be crop, .* but not squash/);
});
