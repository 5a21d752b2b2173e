// The page and its server, used as a person would use them in real Chromium.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { get } from "node:http";
import { after, before, describe, test } from "node:test";
import { chromium } from "playwright-core";
import { chromiumPath, startServer, withoutChromium } from "./support/browser.mjs";
import { assertTensorClose, expectedTensors, externalModel, modelPath } from "./support/files.mjs";

let server;
before(async () => {
  server = await startServer();
});
after(() => server?.stop());

describe("the server", () => {
  async function request(options) {
    const [response] = await once(get(server.url, options), "response");
    return response.resume();
  }

  test("sends the headers that allow threads and forbid eval", async () => {
    const { statusCode, headers } = await request({});
    assert.equal(statusCode, 200);
    assert.equal(headers["cross-origin-opener-policy"], "same-origin");
    assert.equal(headers["cross-origin-embedder-policy"], "require-corp");
    assert.match(headers["content-security-policy"], /script-src 'self' 'wasm-unsafe-eval';/);
  });

  test("answers only to its own names, and only with the page's files", async () => {
    assert.equal((await request({ headers: { host: "localhost.example" } })).statusCode, 403);
    for (const path of ["/../../package.json", "/%2e%2e/lib/index.js", "/app"]) {
      assert.equal((await request({ path })).statusCode, 404, path);
    }
  });
});

describe("the page", { skip: withoutChromium }, () => {
  let browser;
  before(async () => {
    assert.ok(chromiumPath, "CI needs Chromium on PATH, or RELAYSCOPE_CHROMIUM");
    browser = await chromium.launch({ executablePath: chromiumPath });
  });
  after(() => browser?.close());

  /** A test on a fresh page that has run its example. Any error in the console, a CSP violation included, fails it. */
  function pageTest(name, body) {
    test(name, async (context) => {
      const page = await browser.newPage();
      context.after(() => page.close());
      page.setDefaultTimeout(90_000);
      const errors = [];
      page.on("pageerror", (error) => errors.push(error.message));
      page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
      await page.goto(server.url);
      await shows(page, "%4");
      await body(page);
      assert.deepEqual(errors, []);
    });
  }

  const editor = (page) => page.getByLabel("Relay text");
  const settled = (page) => page.locator(".app[aria-busy=false]").waitFor();
  const cells = (page) => page.locator("tbody td").allTextContents();
  const statistic = (page, label) => page.locator(`dt:text-is("${label}") + dd`).textContent();

  async function shows(page, name) {
    await page.locator(".tensor:has(.type)").getByRole("heading", { name, exact: true }).waitFor();
  }

  async function paste(page, text) {
    await editor(page).fill(text);
    await settled(page);
  }

  async function clickLine(page, number) {
    const { x, y, height } = await page.locator(`[data-line="${number}"] .line-text`).boundingBox();
    await page.mouse.click(x + 40, y + height / 2);
  }

  /** The values in the table's tooltips, which have every digit. */
  async function exactValues(page) {
    const titles = await page.locator("tbody td").evaluateAll((all) => all.map((cell) => cell.title));
    return { data: titles.map((title) => Number(title.split(" = ")[1])) };
  }

  const counting = `def @main() {
  %0 = arange(0f, 200f, 1f, dtype="float32");
  %1 = reshape(%0, newshape=[2, 2, 50]);
  %2 = split(%1, indices_or_sections=2);
  %3 = subtract(%0, 1f);
  %4 = log(%3);
  (%2, %4)
}`;

  pageTest("opens on an example that has run in a worker, with generated values marked", async (page) => {
    assert.equal(await page.locator(".type").textContent(), "Tensor[(1, 16, 8, 8), float32]");
    assert.ok(page.workers().some((worker) => worker.url().endsWith("/app/worker.js")));
    assert.equal(await page.evaluate(() => crossOriginIsolated), true);
    await page.locator(".notice.generated").getByRole("button", { name: "conv1.bias" }).click();
    await shows(page, "conv1.bias");
    assert.equal(await page.locator(".badge").textContent(), "generated");
  });

  pageTest("paste, click a line, and see its statistics and any part of its values", async (page) => {
    await paste(page, counting);
    await clickLine(page, 3);
    await shows(page, "%1");
    assert.deepEqual(await Promise.all(["Min", "Max", "Mean"].map((label) => statistic(page, label))), [
      "0",
      "199",
      "99.50",
    ]);
    await page.getByLabel("Axis 0").fill("1");
    await page.getByRole("cell", { name: "100", exact: true }).waitFor();
    await page.getByLabel("Columns from").fill("48");
    await page.getByRole("cell", { name: "199", exact: true }).waitFor();
    assert.deepEqual(await cells(page), ["148", "149", "198", "199"]);
  });

  pageTest("arrow keys move between lines, through a tuple and to a NaN", async (page) => {
    await paste(page, counting);
    await clickLine(page, 3);
    await page.keyboard.press("ArrowDown");
    await shows(page, "%2");
    await page.getByRole("button", { name: ".1" }).click();
    await page.getByRole("cell", { name: "100", exact: true }).waitFor();
    assert.equal(await statistic(page, "Min"), "100");
    await clickLine(page, 6);
    await shows(page, "%4");
    assert.deepEqual((await cells(page)).slice(0, 4), ["NaN", "-∞", "0", "0.6931"]);
    assert.deepEqual([await statistic(page, "NaNs"), await statistic(page, "Infinities")], ["1", "1"]);
  });

  pageTest("an error is shown at its line, and goes when mended", async (page) => {
    await paste(page, counting.replace("subtract", "subtrct"));
    assert.match(await page.getByRole("alert").textContent(), /line 5.*subtract/);
    assert.equal(await page.locator('[data-line="5"] u').textContent(), "subtrct");
    assert.deepEqual(await cells(page), []);
    await paste(page, counting);
    await shows(page, "%4");
    assert.equal(await page.getByRole("alert").count(), 0);
  });

  pageTest("picked files give TVM's values; a blob that matches nothing is an error", async (page) => {
    const picker = page.locator("input[type=file]");
    await picker.setInputFiles(["net-input.npy", "net.relay", "net.params"].map(modelPath));
    await page.getByText("Ran 14 nodes").waitFor();
    await clickLine(page, 15);
    await shows(page, "output");
    assertTensorClose(await exactValues(page), { data: (await expectedTensors("net-tensors")).output.data });
    assert.equal(await page.locator(".notice.generated").count(), 0);

    await picker.setInputFiles(modelPath("net-built.params"));
    assert.match(await page.getByRole("alert").textContent(), /net-built\.params/);
    await page.getByLabel("Close net-built.params").click();
    await shows(page, "output");
  });

  pageTest("a dropped ONNX model is shown as Relay, and closing it brings the text back", async (page) => {
    const text = await editor(page).inputValue();
    const bytes = [...readFileSync(modelPath("conv-relu-pool.onnx"))];
    const dataTransfer = await page.evaluateHandle((contents) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(contents)], "small.onnx"));
      return transfer;
    }, bytes);
    await page.dispatchEvent("body", "drop", { dataTransfer });
    const line = page.locator(".line", { hasText: "%2 = nn.relu(%1)" });
    await clickLine(page, await line.getAttribute("data-line"));
    await shows(page, "%2");
    assert.match(await page.locator(".aliases").textContent(), /\/1\/Relu_output_0/);
    assert.equal(await page.locator(".type").textContent(), "Tensor[(1, 4, 32, 32), float32]");
    assert.equal(await statistic(page, "Min"), "0");
    await clickLine(page, await page.locator(".line", { hasText: "nn.max_pool2d" }).getAttribute("data-line"));
    await shows(page, "output");
    await page.getByLabel("Close small.onnx").click();
    await page.getByText("Ran 10 nodes").waitFor();
    assert.equal(await editor(page).inputValue(), text);
  });

  pageTest("an ONNX model's external data is read from a file picked with it", async (page) => {
    await page.locator("input[type=file]").setInputFiles([externalModel, `${externalModel}.data`]);
    await shows(page, "output");
    assert.deepEqual(await cells(page), ["-1", "-2", "-3"]);
  });

  pageTest("a long run can be stopped, and the page goes on working", async (page) => {
    const products = Array.from({ length: 400 }, (_, i) => `  %${i + 1} = nn.dense(%${i}, %w);`);
    const type = "Tensor[(2048, 2048), float32]";
    await editor(page).fill([`def @main(%w: ${type}) {`, "  %0 = nn.relu(%w);", ...products, "  %400", "}"].join("\n"));
    await page.waitForTimeout(1000); // Past the pause after typing, so that there is a run to stop.
    await page.getByRole("button", { name: "Stop" }).click();
    assert.match(await page.getByRole("alert").textContent(), /stopped/);
    await paste(page, "def @main() { add(1f, 2f) }");
    await shows(page, "output");
    assert.deepEqual(await cells(page), ["3"]);
  });

  pageTest("a line clicked before the run ends is the one shown", async (page) => {
    await editor(page).fill(counting);
    await clickLine(page, 5);
    await shows(page, "%3");
    assert.equal(await statistic(page, "Min"), "-1");
  });

  pageTest("markup in a program stays text", async (page) => {
    const name = "a<img><b>bold</b>";
    await paste(page, `def @main(%${name}: Tensor[(2), float32]) {\n  nn.relu(%${name})\n}`);
    await page.locator(".notice.generated").getByRole("button", { name }).click();
    await shows(page, name);
    assert.equal(await page.locator("main :is(img, b)").count(), 0);
  });
});
