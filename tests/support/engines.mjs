// Tests that run in both Chromium and Firefox. Puppeteer drives them, since Playwright cannot drive Firefox ESR.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import puppeteer from "puppeteer-core";
import { chromiumPath, firefoxPath, withoutChromium, withoutFirefox } from "./browser.mjs";

const timeout = 180_000;
const engines = {
  // Chromium's sandbox does not start for root, as in a container.
  Chromium: { skip: withoutChromium, executablePath: chromiumPath, browser: "chrome", args: ["--no-sandbox"] },
  Firefox: { skip: withoutFirefox, executablePath: firefoxPath, browser: "firefox" },
};

function launch(name) {
  const { executablePath, browser, args } = engines[name];
  assert.ok(executablePath, `CI needs ${name} on PATH, or RELAYSCOPE_${name.toUpperCase()}`);
  return puppeteer.launch({ executablePath, browser, args, timeout, defaultViewport: { width: 1440, height: 900 } });
}

/** Waits until the page's text has `words`, and gives all of it. */
export async function textWith(page, words) {
  // biome-ignore lint/performance/useDomNodeTextContent: only what a reader can see counts.
  const read = (wanted) => document.body?.innerText.includes(wanted) && document.body.innerText;
  return (await page.waitForFunction(read, { polling: 100 }, words)).jsonValue();
}

/** Gives a function that declares a test on a new page in each browser. They start when first needed. */
export function browserTests() {
  const started = {};
  after(() => Promise.allSettled(Object.values(started).map(async (browser) => (await browser).close())));
  return (title, body, names = Object.keys(engines)) => {
    for (const name of names) {
      test(`${title}, in ${name}`, { skip: engines[name].skip }, async (context) => {
        started[name] ??= launch(name);
        const page = await (await started[name]).newPage();
        context.after(() => page.close());
        page.setDefaultTimeout(timeout);
        await body(page, context);
      });
    }
  };
}
