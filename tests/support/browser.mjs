// Starts the page's server as `npm start` does, and finds real browsers.

import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { root } from "./files.mjs";

function findBrowser(...names) {
  const paths = names.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));
  return paths.find((path) => existsSync(path));
}

export const chromiumPath =
  process.env.RELAYSCOPE_CHROMIUM ||
  findBrowser("chromium", "chromium-browser", "google-chrome", "google-chrome-stable");
export const firefoxPath = process.env.RELAYSCOPE_FIREFOX || findBrowser("firefox-esr", "firefox");
export const webkitPath = process.env.RELAYSCOPE_WEBKIT || findBrowser("WebKitWebDriver");
export const xvfbPath = findBrowser("xvfb-run");

/** The reason to skip a browser's tests, or false. CI must not pass without them. */
const reasonToSkip = (name, path) =>
  !path && !process.env.CI && `${name} is not on PATH: install it, or set RELAYSCOPE_${name.toUpperCase()} to its path`;

export const withoutChromium = reasonToSkip("Chromium", chromiumPath);
export const withoutFirefox = reasonToSkip("Firefox", firefoxPath);
export const withoutWebKit =
  !(webkitPath && xvfbPath) &&
  !process.env.CI &&
  "WebKitWebDriver or xvfb-run is not on PATH: install webkit2gtk-driver, xvfb and xauth";

export const startServer = (...operands) => startInstalledServer(join(root, "dist/cli/main.js"), ...operands);

export async function startInstalledServer(program, ...operands) {
  const args = [program, "open", ...operands, "--no-browser", "--port", "0"];
  const server = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "inherit"] });
  for await (const line of createInterface({ input: server.stdout })) {
    const url = /http:\S+/.exec(line)?.[0];
    if (url) return { url, stop: () => server.kill() };
  }
  throw new Error("The server ended without giving its address");
}
