// <relay-scope> as a guest: what it shares, when it starts, where it works, and what it leaves alone.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { assertAccessible } from "./support/access.mjs";
import { assertFitsWidth, crash } from "./support/chromium.mjs";
import { figureTests, numbers, rewrite } from "./support/figures.mjs";
import { root, scratchFolder } from "./support/files.mjs";

const figureTest = figureTests();

const sum = (addend) => `def @main(%x: Tensor[(2), float32]) { add(%x, ${addend}f) }`;
const figureOf = (addend, attributes = "") =>
  `<relay-scope inputs='{"x": [1, 2]}' ${attributes}>${sum(addend)}</relay-scope>`;
const gap = '<div style="height: 3000px"></div>';
const frames = (page) =>
  page.evaluate(() => new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))));

figureTest(
  "figures start when they are seen, and share one worker and one download",
  async ({ page, embed, script }) => {
    const requests = [];
    page.context().on("request", (request) => requests.push(request.url()));
    await embed([gap, figureOf(10), figureOf(20), gap, figureOf(30)].join(""), script + script);
    const figures = page.locator("relay-scope");
    await frames(page);
    assert.deepEqual(await page.locator("[data-started=true]").count(), 0);
    assert.deepEqual(page.workers(), []);
    const height = await page.evaluate(() => document.body.offsetHeight);

    for (const i of [0, 1]) {
      await figures.nth(i).scrollIntoViewIfNeeded();
      await figures.nth(i).getByText("Ran 1 node").waitFor();
    }
    assert.equal(await figures.nth(2).locator("[data-started=false]").count(), 1);
    assert.equal(await page.evaluate(() => document.body.offsetHeight), height);
    assert.deepEqual(await Promise.all([0, 1, 2].map((i) => numbers(figures.nth(i)))), [
      [11, 12],
      [21, 22],
      [31, 32],
    ]);
    assert.equal(page.workers().length, 1);
    assert.equal(requests.filter((url) => /runtime\.js|\.wasm/.test(url)).length, 1);
  },
);

figureTest("cancelling one figure, or the worker's death, costs the others nothing", async ({ page, embed }) => {
  const products = Array.from({ length: 2000 }, (_, i) => `%${i + 1} = nn.dense(%${i}, %w);`).join("\n");
  const long = `def @main(%w: Tensor[(768, 768), float32]) { %0 = nn.relu(%w); ${products} %2000 }`;
  await embed(`${figureOf(10)}<relay-scope views="tensor" loading="eager"></relay-scope>`);
  const [short, slow] = [page.locator("relay-scope").first(), page.locator("relay-scope").last()];
  await numbers(short);
  for (let round = 0; round < 2; round++) {
    await slow.evaluate((element, text) => Object.assign(element, { text }) && undefined, long);
    await slow.getByRole("button", { name: "Cancel" }).click();
    await slow.getByRole("alert").getByText("cancelled").waitFor();
    assert.deepEqual(await numbers(short), [11, 12]);
  }
  await crash(page.workers().at(-1));
  assert.deepEqual(await numbers(short), [11, 12]);
});

figureTest("the host's styles, address, storage, focus, keys and scrolling stay its own", async ({ page, embed }) => {
  const hostile = `<style>
    * { font: italic 40px/3 serif; color: red; letter-spacing: 5px; text-transform: uppercase; --text: red; --surface: red }
    button, .pane, .link { display: none }
  </style>`;
  const host = `<input autofocus aria-label="Notes"><h2 class="label">Mine</h2>
    <script>const keys = []; addEventListener("keydown", ({ key }) => keys.push(key));</script>`;
  await embed(hostile + host + figureOf(10, 'views="source graph tensor"') + gap);
  const figure = page.locator("relay-scope");
  await figure.locator(".tensor-panel h2").waitFor();
  const look = (element) => {
    const { color, fontSize, fontStyle, letterSpacing, textTransform } = getComputedStyle(element);
    return [color, fontSize, fontStyle, letterSpacing, textTransform];
  };
  assert.deepEqual(await figure.locator(".source h2").evaluate(look), [
    "rgb(31, 35, 40)",
    "13px",
    "normal",
    "normal",
    "none",
  ]);
  assert.deepEqual(await page.getByText("Mine").evaluate(look), [
    "rgb(255, 0, 0)",
    "40px",
    "italic",
    "5px",
    "uppercase",
  ]);
  await page.waitForFunction(() => document.activeElement.localName === "input");

  await page.keyboard.press("a");
  await rewrite(figure, sum(20));
  await page.keyboard.type(" ");
  await page.keyboard.press("F2");
  assert.deepEqual(await numbers(figure), [21, 22]);
  assert.deepEqual(await page.evaluate('keys.filter((key) => !["Control", "Meta"].includes(key))'), ["a"]);
  const traces = await page.evaluate(async () => ({
    hash: location.hash,
    stored: localStorage.length + sessionStorage.length + document.cookie.length + (await indexedDB.databases()).length,
    sheets: document.styleSheets.length + document.adoptedStyleSheets.length,
  }));
  assert.deepEqual(traces, { hash: "", stored: 0, sheets: 1 });

  await figure.locator(".graph").hover();
  const before = await page.evaluate(() => scrollY);
  await page.mouse.wheel(0, 200);
  await page.waitForFunction((top) => scrollY > top, before);
});

figureTest(
  "one figure's dialog opens in that figure alone, and all pass axe-core in both themes",
  async ({ page, embed }) => {
    const lenet = `<relay-scope src="lenet.relay" params="lenet.params" views="digit tensor" theme="dark" label="LeNet"></relay-scope>`;
    await embed(
      `<main>${lenet}${figureOf(1, 'views="inputs source graph"')}${figureOf(2, 'views="inputs" loading="eager"')}</main>`,
    );
    await page.getByLabel("Predicted digit").filter({ hasText: "3" }).waitFor();
    for (const figure of await page.locator("relay-scope").all()) await numbers(figure);
    await assertAccessible(page);
    await page.getByLabel("Set x").last().click();
    await page.getByRole("dialog").getByRole("textbox").fill("7");
    await page.getByRole("button", { name: "Use" }).click();
    assert.deepEqual(await numbers(page.locator("relay-scope").nth(2)), [9, 9]);
    assert.deepEqual(await numbers(page.locator("relay-scope").nth(1)), [2, 3]);
    await assertFitsWidth(page, 360);
  },
);

figureTest("the module works under a strict policy, with properties set before it loads", async ({ page, site }) => {
  const policy = `<meta http-equiv="Content-Security-Policy" content="default-src 'self'; script-src 'self' 'wasm-unsafe-eval'">`;
  site.extra.set(
    "own.html",
    `<!doctype html>${policy}<relay-scope></relay-scope><script type="module" src="own.js"></script>`,
  );
  site.extra.set(
    "own.js",
    `
    Object.assign(document.querySelector("relay-scope"), { text: ${JSON.stringify(sum(5))}, inputs: { x: [1, 2] }, views: ["graph"] });
    await import("./embed/element.js");`,
  );
  await page.goto(`${site.url}own.html`);
  await page.locator(".graph").waitFor();
  assert.deepEqual(await numbers(page.locator("relay-scope")), [6, 7]);
  assert.ok((await page.getByRole("link").getAttribute("href")).startsWith(`${site.url}index.html`));
});

figureTest(
  "a page opened from disk works, with the script on a server or on disk",
  async ({ page, script, context }) => {
    const lecture = join(scratchFolder(context), "lecture.html");
    const onDisk = `<script src="${pathToFileURL(join(root, "dist/web/embed/relay-scope.js"))}"></script>`;
    for (const tag of [script, onDisk]) {
      writeFileSync(lecture, `<!doctype html>${tag}${figureOf(10)}`);
      await page.goto(pathToFileURL(lecture).href);
      assert.deepEqual(await numbers(page.locator("relay-scope")), [11, 12]);
    }
  },
);

figureTest("a page that may not hash still loads files", async ({ page, embed }) => {
  await page.addInitScript(() => {
    Object.defineProperty(globalThis, "isSecureContext", { value: false });
    Object.defineProperty(crypto, "subtle", { value: undefined });
  });
  await embed(`<relay-scope src="lenet.relay" params="lenet.params" views="digit"></relay-scope>`);
  await page.getByLabel("Predicted digit").filter({ hasText: "3" }).waitFor();
});

figureTest(
  "an engine without SIMD, or a runtime that is not there, is said to be so",
  async ({ page, embed, site }) => {
    const runtime = await (await fetch(`${site.url}embed/runtime.js`)).text();
    try {
      site.extra.set("embed/runtime.js", `WebAssembly.validate = () => false;${runtime}`);
      await embed(`${figureOf(1)}<relay-scope loading="eager">${sum(1)}</relay-scope>`);
      for (const figure of await page.locator("relay-scope").all())
        await figure
          .getByRole("alert")
          .getByText(/needs WebAssembly SIMD/)
          .waitFor();
      site.extra.set("embed/runtime.js", "");
      await page.reload();
      await page
        .getByRole("alert")
        .first()
        .getByText(/runtime\.js/)
        .waitFor();
    } finally {
      site.extra.clear();
    }
    await page.getByRole("button", { name: "Try again" }).first().click();
    assert.deepEqual(await numbers(page.locator("relay-scope").first()), [2, 3]);
  },
);

test("a server that renders pages can import the element", async () => {
  const { RelayScopeElement } = await import("relayscope/element");
  assert.ok(RelayScopeElement.observedAttributes.includes("src"));
});
