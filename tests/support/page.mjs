// Tests of the inspector in real Chromium, and the things that its users do.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { after, before } from "node:test";
import { readTensor } from "relayscope";
import { startServer } from "./browser.mjs";
import { chromiumTests, downloadBy } from "./chromium.mjs";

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

/** Selects a tensor by its line, and downloads it. In an ONNX model its `heading` is its layer's name. */
export async function download(page, name, heading = name) {
  await settled(page);
  await annotation(page, name).click();
  await tensorHeading(page, heading).waitFor();
  return readTensor(await downloadBy(page.getByRole("button", { name: "Download", exact: true })));
}

export const click = (page, name) => page.getByRole("button", { name, exact: true }).click();

export const fileOf = (name, bytes) => ({ name, mimeType: "application/octet-stream", buffer: Buffer.from(bytes) });

export const output = async (page, heading) => [...(await download(page, "output", heading)).data];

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

/** Gives a function that declares a test on an inspector that has run the first example. */
export function pageTests() {
  const chromiumTest = chromiumTests();
  let server;
  before(async () => {
    server = await startServer();
  });
  after(() => server?.stop());

  return (name, body) =>
    chromiumTest(name, async (newPage, context) => {
      const page = await newPage({ viewport: { width: 1440, height: 900 } });
      await page.goto(server.url);
      await page.getByText("Ran 19 nodes").waitFor();
      await body(page, context, newPage);
    });
}
