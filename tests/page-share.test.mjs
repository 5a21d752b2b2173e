// Sharing a run from the inspector, and opening one, in real Chromium.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { decodeLink, encodeLink, fingerprintOf, loadFile, readTensor, sha256Of } from "relayscope";
import { startServer } from "./support/browser.mjs";
import { modelPath, scratchFolder } from "./support/files.mjs";
import { click, editor, pageTests, paste, settled } from "./support/page.mjs";

const pageTest = pageTests();

const status = (page, name) => page.locator(`[data-status="${name}"]`);
const statistics = (page) => page.getByRole("region", { name: "Statistics" }).innerText();

async function freshProfile(newPage, url, options) {
  const fresh = await newPage(options);
  await fresh.goto(url);
  return fresh;
}

/** A link to a small network whose weights it only names. */
async function linkWithoutWeights(base, url) {
  const bytes = readFileSync(modelPath("net.params"));
  const inputs = { input: await readTensor(readFileSync(modelPath("net-input.npy"))) };
  const trace = await (await loadFile(modelPath("net.relay"), { params: bytes })).run(inputs);
  const files = [{ name: "weights.params", size: bytes.length, sha256: await sha256Of(bytes), url }];
  const model = readFileSync(modelPath("net.relay"), "utf8");
  return encodeLink({ model, files, inputs, fingerprint: fingerprintOf(trace) }, { base });
}

pageTest("a copied link shows the same values and the note in a fresh profile", async (page, _, newPage) => {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  const values = await statistics(page);
  await click(page, "Share");
  await page.getByLabel("Note for the reader").fill("Is this a three?");
  await click(page, "Copy link");
  await page.getByRole("button", { name: "Copied" }).waitFor();
  await page.getByText(/local address.*send the file below/).waitFor();
  await page.keyboard.press("Escape");
  await page.locator("button:focus", { hasText: "Share" }).waitFor();

  const reader = await freshProfile(newPage, await page.evaluate(() => navigator.clipboard.readText()));
  assert.match(await status(reader, "reproduced").innerText(), /for 19 nodes/);
  await reader.getByText("Is this a three?").waitFor();
  assert.equal(await statistics(reader), values);

  await click(reader, "Next sample digit");
  await status(reader, "changed").waitFor();
  assert.equal(await status(reader, "reproduced").count(), 0);
});

pageTest("an exported file works offline from disk, and exports again", async (page, context, newPage) => {
  const exportFrom = async (source) => {
    await click(source, "Share");
    const [download] = await Promise.all([source.waitForEvent("download"), click(source, "Export HTML file")]);
    const path = join(scratchFolder(context), download.suggestedFilename());
    await download.saveAs(path);
    const reader = await freshProfile(newPage, pathToFileURL(path).href, { offline: true });
    await status(reader, "reproduced").waitFor();
    return reader;
  };
  const first = await exportFrom(page);
  const second = await exportFrom(first);
  assert.equal(await statistics(second), await statistics(page));
  // The path of the file is its reader's own business.
  assert.match(await first.getByLabel("Link", { exact: true }).inputValue(), /^http:\/\/127\.0\.0\.1:8130\/#scene=/);
});

pageTest("links opened in a tab, whole or cut, leave the reader's work alone", async (page) => {
  const [base, own] = [page.url(), "def @main(%mine: Tensor[(2), float32]) { exp(%mine) }"];
  await paste(page, own);
  await settled(page);
  const theirs = await encodeLink({ model: own.replaceAll("mine", "theirs") }, { base: "https://example.org/" });

  await click(page, "Share");
  await page.getByLabel("Paste a link").fill(theirs.slice(0, -9));
  await click(page, "Open link");
  await page.getByRole("dialog").getByText("cut short").waitFor();
  await page.getByLabel("Paste a link").fill(`<${theirs}>.`);
  await click(page, "Open link");
  await editor(page).getByText("%theirs").first().waitFor();

  await page.goto(base + new URL(theirs).hash.slice(0, -9));
  assert.match(await status(page, "unreadable").innerText(), /cut short/);
  await editor(page).getByText("%mine").first().waitFor();
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await page.evaluate((text) => navigator.clipboard.writeText(text), theirs);
  await editor(page).press("ControlOrMeta+v");
  await editor(page).getByText("%theirs").first().waitFor();
  await click(page, "Back to my work");
  await page.waitForURL(base);
  await page.reload();
  await editor(page).getByText("%mine").first().waitFor();
});

pageTest("a missing file is asked for and checked, and a difference is located", async (page) => {
  const [base, link] = [page.url(), await linkWithoutWeights(page.url())];
  await page.goto(link);
  const request = status(page, "missing-file").filter({ hasText: "weights.params" });
  await request.getByLabel("Choose file").setInputFiles(modelPath("net-built.params"));
  await request.getByText("SHA-256 differs").waitFor();
  await request.getByLabel("Choose file").setInputFiles(modelPath("net.params"));
  await status(page, "reproduced").waitFor();

  const scene = await decodeLink(link);
  scene.fingerprint.nodes[4].mean += 0.25;
  await page.goto(await encodeLink(scene, { base }));
  assert.match(await status(page, "differs").innerText(), /first at %4: the mean .* 0\.25\. .* 13 of 14 nodes/);
});

pageTest("another origin is fetched only after the reader agrees", async (page, context) => {
  let requests = 0;
  const other = createServer((_, response) => {
    requests++;
    response.writeHead(200, { "Access-Control-Allow-Origin": "*" }).end(readFileSync(modelPath("net.params")));
  });
  await once(other.listen(0, "127.0.0.1"), "listening");
  context.after(() => other.close());
  const host = `127.0.0.1:${other.address().port}`;
  await page.goto(await linkWithoutWeights(page.url(), `//${host}/weights.params`));
  await status(page, "waiting").waitFor();
  assert.equal(requests, 0);
  await click(page, `Fetch from ${host}`);
  await status(page, "reproduced").waitFor();
  assert.equal(requests, 1);
});

pageTest("markup in a link's note and names is shown as text", async (page) => {
  const markup = "</script><img id=injected src=x>";
  const node = { name: markup, min: 0, max: 0, mean: 0, std: 0, projection: 0, nans: 0, infs: 0 };
  const scene = { model: "def @main() { exp(1f) }", note: markup, fingerprint: { total: 1, nodes: [node] } };
  const base = page.url();
  await page.goto(await encodeLink({ ...scene, selection: markup }, { base }));
  await status(page, "differs").getByRole("button", { name: markup }).waitFor();
  await page.getByRole("figure").getByText(markup).waitFor();
  await page.goto(await encodeLink({ ...scene, files: [{ name: markup, size: 1, sha256: "0".repeat(64) }] }, { base }));
  await status(page, "missing-file").getByText(markup).waitFor();
  assert.equal(await page.locator("#injected").count(), 0);
});

pageTest("`relayscope open` shows a model with large weights, which a link then names", async (page, context) => {
  const server = await startServer(modelPath("lenet.relay"), "--params", modelPath("lenet.params"), "--select", "%5");
  context.after(server.stop);
  await page.goto(server.url);
  await page.getByRole("heading", { name: "%5" }).waitFor();
  await click(page, "Share");
  await page.getByText("The reader will be asked for lenet.params").waitFor();
});
