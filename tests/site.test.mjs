// dist/web/ on an ordinary host, in Chromium and Firefox.
import assert from "node:assert/strict";
import { join } from "node:path";
import { browserTests, textWith } from "./support/engines.mjs";
import { root } from "./support/files.mjs";
import { host } from "./support/plain-host.mjs";

const site = join(root, "dist/web");
const browserTest = browserTests();
const advice = /Relayscope needs WebAssembly SIMD: .*Firefox 115/;

browserTest("the site runs its first example below any path, without special headers", async (page, context) => {
  const { url, missed } = await host(context, site, { base: "/~course/week%201/relayscope/" });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  await page.goto(url);
  await textWith(page, "Ran 19 nodes");
  assert.deepEqual([missed, errors], [[], []]);
});

const handicaps = { SIMD: "WebAssembly.validate = () => false;", WebAssembly: "delete globalThis.WebAssembly;" };
for (const [feature, handicap] of Object.entries(handicaps)) {
  browserTest(`without ${feature}, the page says what it needs`, async (page, context) => {
    const edit = (path, body) => (path.endsWith("/worker.js") ? handicap + body : body);
    await page.goto((await host(context, site, { edit })).url);
    assert.match(await textWith(page, "Relayscope needs"), advice);
  });
}
