// WebKitGTK, which stands in for Safari, behind the few methods of Puppeteer's page that the tests share.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { Builder, By } from "selenium-webdriver";
import { waitForServer } from "selenium-webdriver/http/util.js";
import { findFreePort } from "selenium-webdriver/net/portprober.js";
import { webkitPath, xvfbPath } from "./browser.mjs";
import { HANG_MS } from "./processes.mjs";

/** A display and a driver in a process group of their own, so that they end together with the browser. */
function startDriver(port, { width, height }) {
  assert.ok(webkitPath && xvfbPath, "CI needs xvfb-run on PATH, and WebKitWebDriver there or in RELAYSCOPE_WEBKIT");
  const home = mkdtempSync(join(tmpdir(), "relayscope-webkit-"));
  const env = {
    ...process.env,
    XDG_CACHE_HOME: home,
    XDG_DATA_HOME: home,
    TMPDIR: home,
    // A container has neither a graphics card nor an accessibility bus.
    WEBKIT_DISABLE_COMPOSITING_MODE: "1",
    NO_AT_BRIDGE: "1",
  };
  const args = ["--auto-servernum", `--server-args=-screen 0 ${width}x${height}x24`, webkitPath, `--port=${port}`];
  const group = spawn(xvfbPath, args, { env, stdio: "ignore", detached: true });
  const ended = once(group, "exit");
  const stop = async () => {
    if (group.exitCode === null) process.kill(-group.pid);
    await ended;
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  };
  return { ended, stop };
}

/** Some of the driver's commands have no time limit of their own. */
function answered(command) {
  const hang = pause(HANG_MS, undefined, { ref: false }).then(() => assert.fail("WebKit's driver did not answer"));
  return Promise.race([command, hang]);
}

async function connect(url, ended, viewport) {
  await waitForServer(url, HANG_MS, ended).catch(() => assert.fail(`${webkitPath} did not start under ${xvfbPath}`));
  const capabilities = { browserName: "MiniBrowser", timeouts: { script: HANG_MS } };
  const builder = new Builder().disableEnvironmentOverrides().usingServer(url).withCapabilities(capabilities);
  const driver = await builder.build();
  await driver.manage().window().setRect(viewport);
  return driver;
}

/** Each page has a browser of its own, with nothing stored, since a driver takes one session at a time. */
async function newPage(viewport) {
  const port = await findFreePort("127.0.0.1");
  const { ended, stop } = startDriver(port, viewport);
  const driver = await answered(connect(`http://127.0.0.1:${port}`, ended, viewport)).catch(async (error) => {
    await stop();
    throw error;
  });
  const evaluate = (script, ...args) => answered(driver.executeScript(script, ...args));
  let patience = HANG_MS;
  return {
    evaluate,
    goto: (address) => answered(driver.get(address)),
    reload: () => answered(driver.navigate().refresh()),
    setDefaultTimeout(milliseconds) {
      patience = milliseconds;
    },
    async waitForFunction(script, { polling }, ...args) {
      const value = await driver.wait(() => evaluate(script, ...args), patience, `${script} ${args}`, polling);
      return { jsonValue: () => value };
    },
    $: async (selector) => ({
      uploadFile: (...paths) => answered(driver.findElement(By.css(selector)).sendKeys(paths.join("\n"))),
    }),
    close: stop,
  };
}

export const launchWebKit = (viewport) => ({ newPage: () => newPage(viewport), close() {} });
