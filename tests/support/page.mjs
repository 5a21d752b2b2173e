// Tests of the inspector in real Chromium, and the things that its users do.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { after, before, test } from "node:test";
import { chromium } from "playwright-core";
import { readTensor } from "relayscope";
import { chromiumPath, startServer, withoutChromium } from "./browser.mjs";

/** Waits until nothing is running or about to. */
export const settled = (page) => page.locator(".app[aria-busy=false]").waitFor();

export const editor = (page) => page.getByRole("textbox", { name: "Relay text" });

export async function paste(page, text) {
  await editor(page).focus();
  await page.keyboard.press("ControlOrMeta+a");
  await editor(page).evaluate((element, pasted) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", pasted);
    element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  }, text);
}

/** What is shown beside the line that computes or declares `name`. */
export const annotation = (page, name) => page.locator(`.annotation[data-name="${name}"]`);

export const tensorHeading = (page, name) => page.locator(".tensor-panel").getByRole("heading", { name, exact: true });

/** Waits until the notes beside the line of `name` read so. */
export async function annotated(page, name, ...notes) {
  const text = notes.join("").replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  await annotation(page, name)
    .filter({ hasText: new RegExp(`^${text}$`) })
    .waitFor();
}

/** Selects a tensor by its line, and downloads it. */
export async function download(page, name) {
  await settled(page);
  await annotation(page, name).click();
  await tensorHeading(page, name).waitFor();
  const button = page.getByRole("button", { name: "Download", exact: true });
  const [file] = await Promise.all([page.waitForEvent("download"), button.click()]);
  return readTensor(readFileSync(await file.path()));
}

export async function dropFiles(page, paths, target = "body") {
  const files = paths.map((path) => [basename(path), [...readFileSync(path)]]);
  const dataTransfer = await page.evaluateHandle((given) => {
    const transfer = new DataTransfer();
    for (const [name, bytes] of given) transfer.items.add(new File([new Uint8Array(bytes)], name));
    return transfer;
  }, files);
  await page.dispatchEvent(target, "drop", { dataTransfer });
}

export const pickFiles = (page, files) => page.getByLabel("Open files…").setInputFiles(files);

/**
 * Starts a server and a browser for one file of tests. Gives a function that declares a test on a fresh profile that has
 * run the first example. An exception in the page, or a breach of its content security policy, fails the test.
 */
export function pageTests() {
  let server;
  let browser;
  before(async () => {
    if (withoutChromium) return;
    assert.ok(chromiumPath, "CI needs Chromium on PATH, or RELAYSCOPE_CHROMIUM");
    [server, browser] = await Promise.all([startServer(), chromium.launch({ executablePath: chromiumPath })]);
  });
  after(async () => {
    server?.stop();
    await browser?.close();
  });
  return (name, body) =>
    test(name, { skip: withoutChromium }, async (context) => {
      const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
      context.after(() => page.close());
      page.setDefaultTimeout(60_000);
      const errors = [];
      page.on("pageerror", (error) => errors.push(error.message));
      page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && errors.push(message.text()));
      await page.goto(server.url);
      await page.getByText("Ran 19 nodes").waitFor();
      await body(page, context);
      assert.deepEqual(errors, []);
    });
}
