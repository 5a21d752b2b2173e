// What Share puts into a link and an exported file, and what it says of them, in real Chromium.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { decodeLink, init, writeTensors } from "relayscope";
import { downloadBy, eventually } from "./support/chromium.mjs";
import { externalModel, scratchFile, scratchFolder } from "./support/files.mjs";
import { fileOf, pageTests, paste, pickFiles, settled } from "./support/page.mjs";
import { host } from "./support/plain-host.mjs";
import { assertNoSecret, bytesIn, floats, secret } from "./support/secrets.mjs";
import { saved } from "./support/workspaces.mjs";

const pageTest = pageTests();
await init();

const text = "def @main(%x: Tensor[(2), float32], %w: Tensor[(2), float32]) {\n  multiply(%x, %w)\n}\n";
const [x, w] = [floats(1, 2), floats(3, 4)];
const npz = (name, tensors) => fileOf(name, writeTensors(tensors, "npz"));
const button = (page, name) => page.getByRole("button", { name, exact: true });
const ran = (page, count) => page.getByText(`Ran ${count} node`).waitFor();
const reproduced = (page) => page.locator("[data-status=reproduced]").waitFor();
const rows = (page) => page.getByRole("region", { name: "What goes in" }).locator("tbody tr").allInnerTexts();

async function linkIn(page) {
  await page.locator("button:enabled", { hasText: "Copy link" }).waitFor();
  return page.getByLabel("Link", { exact: true }).inputValue();
}

/** Leaves the dialog open. */
async function share(page) {
  await button(page, "Share").click();
  const link = await linkIn(page);
  const html = String(await downloadBy(button(page, "Export HTML file")));
  return { link, html };
}

async function visit(newPage, url) {
  const reader = await newPage();
  await reader.goto(url);
  return reader;
}

const onDisk = (context, html) => pathToFileURL(scratchFile(context, "run.html", html)).href;

pageTest(
  "unused files and tensors stay behind, Share lists the rest, and it reproduces",
  async (page, context, newPage) => {
    const weights = npz("weights.npz", { x, w, secret_state: secret });
    await pickFiles(page, [
      fileOf("model.relay", `A secret log\n${text}`),
      weights,
      npz("secret.npz", { other: secret }),
    ]);
    await ran(page, 1);
    const { link, html } = await share(page);
    [link, html].forEach(assertNoSecret);
    const size = `${writeTensors({ x, w }, "npz").length} bytes, carried`;
    assert.match((await rows(page))[1], new RegExp(`^weights.npz\\s+${size}\\s+${size}$`));
    const leftOut = await page.getByRole("region", { name: "Left out" }).innerText();
    for (const words of ["outside lines 2 to 4", "secret.npz: no parameter", "secret_state in weights.npz"])
      assert.ok(leftOut.includes(words), leftOut);
    for (const url of [link, onDisk(context, html)]) await reproduced(await visit(newPage, url));

    await page.getByLabel("Put small files in the link").uncheck();
    await page.getByText(`${weights.buffer.length} bytes, by name only`).waitFor();
    const reader = await visit(newPage, await linkIn(page));
    await reader.getByLabel("Choose file").setInputFiles(weights);
    await reproduced(reader);
  },
);

pageTest(
  "text pasted over an ONNX model takes none of its data, nor does an export of an export",
  async (page, context, newPage) => {
    const data = Buffer.from(readFileSync(`${externalModel}.data`));
    data.set(Buffer.from(secret.data.buffer), data.indexOf(Buffer.from(floats(1, 2).data.buffer)));
    await pickFiles(page, [fileOf("external.onnx", readFileSync(externalModel)), fileOf("external.onnx.data", data)]);
    await page.getByText("Ran 1 layer").waitFor();
    const first = await share(page);
    assert.ok(bytesIn(first.html).includes(data));
    await page.keyboard.press("Escape");

    const exported = await visit(newPage, onDisk(context, first.html));
    await reproduced(exported);
    for (const sender of [page, exported]) {
      await paste(sender, text.replace("multiply(%x, %w)", "exp(multiply(%x, %w))"));
      await ran(sender, 2);
      assert.equal(await sender.getByText("external.onnx.data").count(), 0);
      const { link, html } = await share(sender);
      [link, html].forEach(assertNoSecret);
      assert.equal(html.includes(first.html.match(/#scene=\d\.\d+\.[\w-]+/)[0]), false);
      assert.deepEqual((await decodeLink(link)).files, []);
    }
  },
);

pageTest("a token in a file's URL is not shared", async (page, context, newPage) => {
  const extra = new Map([
    ["w.npz", writeTensors({ x, w }, "npz")],
    ["model.relay", text],
  ]);
  const { url } = await host(context, scratchFolder(context), {
    extra,
    headers: { "Access-Control-Allow-Origin": "*" },
  });
  await page.getByRole("button", { name: "From URLs…" }).click();
  await page.getByRole("dialog").getByRole("textbox").fill(`${url}model.relay\n${url}w.npz?token=secret`);
  await page.getByRole("dialog").locator("[type=submit]").click();
  await ran(page, 1);
  const { link, html } = await share(page);
  [link, html].forEach(assertNoSecret);
  await reproduced(await visit(newPage, link));
});

pageTest("a run that failed or was cancelled is shared without what it does not use", async (page, _, newPage) => {
  const files = [npz("weights.npz", { w, secret }), npz("secret.npz", { secret })];
  await pickFiles(page, [fileOf("model.relay", text.replace("multiply", "nn.rellu")), ...files]);
  await page
    .getByText(/nn\.rellu.*nn\.relu/)
    .first()
    .waitFor();
  const { link, html } = await share(page);
  [link, html].forEach(assertNoSecret);
  await (await visit(newPage, link))
    .getByText(/nn\.rellu.*nn\.relu/)
    .first()
    .waitFor();
  await page.keyboard.press("Escape");

  const products = Array.from({ length: 2000 }, (_, i) => `%${i + 1} = nn.dense(%${i}, %m);`).join("\n");
  const long = `def @main(%w: Tensor[(2), float32], %m: Tensor[(768, 768), float32]) {
    %0 = nn.relu(%m);\n${products}\n(%2000, %w) }`;
  await pickFiles(page, [fileOf("long.relay", long), ...files]);
  await page.getByText(/Running node/).waitFor();
  await button(page, "Cancel").click();
  await page.getByText("The run was cancelled.").first().waitFor();
  const cancelled = await share(page);
  [cancelled.link, cancelled.html].forEach(assertNoSecret);
  assert.deepEqual(
    (await decodeLink(cancelled.link)).files.map(({ name }) => name),
    ["weights.npz"],
  );
});

pageTest("what is typed in Share is there when it is opened again, and the note after a reload", async (page) => {
  const [note, pasted] = [page.getByLabel("Note for the reader"), page.getByLabel("Paste a link")];
  await button(page, "Share").click();
  await note.pressSequentially("Is this a three?");
  await pasted.fill("https://example.org/#sce");
  await page.keyboard.press("Escape");
  await note.waitFor({ state: "detached" });
  await button(page, "Share").click();
  assert.deepEqual(
    [await note.inputValue(), await pasted.inputValue()],
    ["Is this a three?", "https://example.org/#sce"],
  );
  await saved(page);
  await page.reload();
  await settled(page);
  await button(page, "Share").click();
  await eventually(async () => assert.equal((await decodeLink(await linkIn(page))).note, "Is this a three?"));
});
