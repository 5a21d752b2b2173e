// What the tests that drive Chromium through Playwright have in common.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";
import { setTimeout as pause } from "node:timers/promises";
import { chromium } from "playwright-core";
import { chromiumPath, withoutChromium } from "./browser.mjs";
import { scratchFolder } from "./files.mjs";

/** Only a test that fails waits this long, so it allows for a very busy machine. */
const patience = 120_000;

function watch(profile, errors) {
  profile.setDefaultTimeout(patience);
  profile.on("weberror", (failure) => errors.push(failure.error().message));
  profile.on("console", (line) => /Content.Security.Policy/i.test(line.text()) && errors.push(line.text()));
}

/**
 * Starts a browser with `args` for one file of tests, and gives a function that declares one. Its body gets
 * `newPage(options?)`, for a page in a fresh profile. An exception in any page, or a breach of its content security
 * policy, fails the test.
 */
export function chromiumTests(args = []) {
  let browser;
  before(async () => {
    if (withoutChromium) return;
    assert.ok(chromiumPath, "CI needs Chromium on PATH, or RELAYSCOPE_CHROMIUM");
    browser = await chromium.launch({ executablePath: chromiumPath, args });
  });
  after(() => browser?.close());

  return (name, body) =>
    test(name, { skip: withoutChromium }, async (context) => {
      const errors = [];
      const newPage = async (options) => {
        const profile = await browser.newContext(options);
        context.after(() => profile.close());
        watch(profile, errors);
        return profile.newPage();
      };
      await body(newPage, context);
      assert.deepEqual(errors, []);
    });
}

/**
 * Declares a test in a Chromium of its own, with a profile on disk. Its body gets `{ folder, newPage(), quit() }`; after
 * `quit`, the next page starts the browser again.
 */
export function restartingTest(name, body) {
  test(name, { skip: withoutChromium }, async (context) => {
    assert.ok(chromiumPath, "CI needs Chromium on PATH, or RELAYSCOPE_CHROMIUM");
    const errors = [];
    let profile;
    const quit = async () => {
      await profile?.close();
      profile = undefined;
    };
    // Hooks run in this order, so it ends before its profile is removed.
    context.after(quit);
    const folder = scratchFolder(context);
    const newPage = async () => {
      if (!profile) {
        const options = { executablePath: chromiumPath, viewport: { width: 1440, height: 900 } };
        profile = await chromium.launchPersistentContext(folder, options);
        watch(profile, errors);
      }
      return profile.newPage();
    };
    await body({ folder, newPage, quit }, context);
    assert.deepEqual(errors, []);
  });
}

/** Tries `check` until it no longer throws, for what no locator can wait for. */
export async function eventually(check) {
  for (const deadline = performance.now() + patience; ; await pause(50)) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
  }
}

/** Canvases and editors take a frame or more to follow the window. */
export async function assertFitsWidth(page, width) {
  await page.setViewportSize({ width, height: 800 });
  await eventually(async () => assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), width));
}

/** The bytes of the file that a click on `button` downloads. */
export async function downloadBy(button) {
  const [file] = await Promise.all([button.page().waitForEvent("download"), button.click()]);
  return readFileSync(await file.path());
}

/** Throws in the worker, and waits until the page has ended it, which may be before the call is answered. */
export async function crash(worker) {
  const closed = new Promise((resolve) => worker.once("close", resolve));
  worker.evaluate(() => void setTimeout(() => reportError(new Error("a fault")))).catch(() => {});
  await closed;
}
