// WebKitGTK, which stands in for Safari, behind the few methods of Puppeteer's page that the tests share.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Builder, By } from "selenium-webdriver";
import { waitForServer } from "selenium-webdriver/http/util.js";
import { findFreePort } from "selenium-webdriver/net/portprober.js";
import { webkitPath, xvfbPath } from "./browser.mjs";
import { HANG_MS } from "./processes.mjs";

/** The driver takes one session at a time, and each begins with nothing stored. */
async function newPage(url, { width, height }) {
  const capabilities = { browserName: "MiniBrowser", timeouts: { script: HANG_MS, pageLoad: HANG_MS } };
  const driver = await new Builder()
    .disableEnvironmentOverrides()
    .usingServer(url)
    .withCapabilities(capabilities)
    .build();
  await driver.manage().window().setRect({ width, height });
  let patience = HANG_MS;
  return {
    setDefaultTimeout(milliseconds) {
      patience = milliseconds;
    },
    async waitForFunction(script, { polling }, ...args) {
      const value = await driver.wait(
        () => driver.executeScript(script, ...args),
        patience,
        `${script} ${args}`,
        polling,
      );
      return { jsonValue: () => value };
    },
    goto: (address) => driver.get(address),
    reload: () => driver.navigate().refresh(),
    evaluate: (script, ...args) => driver.executeScript(script, ...args),
    screenshot: async ({ path }) => writeFileSync(path, await driver.takeScreenshot(), "base64"),
    async $(selector) {
      const element = await driver.findElement(By.css(selector));
      return { uploadFile: (...paths) => element.sendKeys(paths.join("\n")) };
    },
    close: () => driver.quit(),
  };
}

export async function launchWebKit(viewport) {
  assert.ok(webkitPath && xvfbPath, "CI needs xvfb-run on PATH, and WebKitWebDriver there or in RELAYSCOPE_WEBKIT");
  const port = await findFreePort("127.0.0.1");
  const home = mkdtempSync(join(tmpdir(), "relayscope-webkit-"));
  const env = {
    ...process.env,
    ...{ XDG_CACHE_HOME: home, XDG_DATA_HOME: home, TMPDIR: home },
    // A container has neither a graphics driver nor an accessibility bus.
    ...{ WEBKIT_DISABLE_COMPOSITING_MODE: "1", NO_AT_BRIDGE: "1" },
  };
  const screen = `--server-args=-screen 0 ${viewport.width}x${viewport.height}x24`;
  // In a group of its own, so that the display, the driver and the browser end together.
  const args = ["--auto-servernum", screen, webkitPath, `--port=${port}`];
  const group = spawn(xvfbPath, args, { env, stdio: "ignore", detached: true });
  const ended = once(group, "exit");
  const close = async () => {
    if (group.exitCode === null) process.kill(-group.pid);
    await ended;
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  };
  const url = `http://127.0.0.1:${port}`;
  await waitForServer(url, HANG_MS, ended).catch(async () => {
    await close();
    assert.fail(`This did not start: ${xvfbPath} ${args.join(" ")}`);
  });
  return { newPage: () => newPage(url, viewport), close };
}
