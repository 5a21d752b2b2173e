// Tests that run in several browsers. Puppeteer drives Chromium and Firefox, since Playwright cannot drive Firefox ESR.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { createProfile, launch as launchProcess } from "@puppeteer/browsers";
import puppeteer from "puppeteer-core";
import { chromiumPath, firefoxPath, withoutChromium, withoutFirefox, withoutWebKit } from "./browser.mjs";
import { scratchFolder } from "./files.mjs";
import { HANG_MS } from "./processes.mjs";
import { launchWebKit } from "./webkit.mjs";

const engines = {
  // Chromium's sandbox does not start for root, as in a container.
  Chromium: { skip: withoutChromium, executablePath: chromiumPath, browser: "chrome", args: ["--no-sandbox"] },
  Firefox: { skip: withoutFirefox, executablePath: firefoxPath, browser: "firefox" },
  WebKit: { skip: withoutWebKit },
};

/** For a test that keeps to the methods that webkit.mjs has. */
export const everyBrowser = Object.keys(engines);

const defaultViewport = { width: 1440, height: 900 };

function programOf(name) {
  const { executablePath } = engines[name];
  assert.ok(executablePath, `CI needs ${name} on PATH, or RELAYSCOPE_${name.toUpperCase()}`);
  return executablePath;
}

function launch(name) {
  if (name === "WebKit") return launchWebKit(defaultViewport);
  const { browser, args } = engines[name];
  const executablePath = programOf(name);
  return puppeteer.launch({ executablePath, browser, args, timeout: HANG_MS, defaultViewport });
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
  return (title, body, names = ["Chromium", "Firefox"]) => {
    for (const name of names) {
      test(`${title}, in ${name}`, { skip: engines[name].skip }, async (context) => {
        started[name] ??= launch(name);
        const page = await (await started[name]).newPage();
        context.after(() => page.close());
        page.setDefaultTimeout(HANG_MS);
        await body(page, context);
      });
    }
  };
}

/**
 * Declares a test in a Firefox with no driver, whose page must post its result to its host. The body gets `open(url)`.
 * A worker that starts another needs this: while a driver listens for workers, Firefox may never return from `new Worker`.
 */
export function undrivenFirefoxTest(title, body) {
  test(`${title}, in Firefox`, { skip: withoutFirefox, timeout: HANG_MS }, (context) => {
    const open = async (url) => {
      const executablePath = programOf("Firefox");
      let firefox;
      // Hooks run in this order, so it ends before its profile is removed.
      context.after(() => firefox?.close());
      const path = scratchFolder(context);
      await createProfile("firefox", { path, preferences: {} });
      firefox = launchProcess({ executablePath, args: ["--headless", "--profile", path, url], env: process.env });
    };
    return body(open, context);
  });
}
