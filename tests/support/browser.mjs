// Starts the page's server as `npm start` does, and finds a real Chromium.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { root } from "./files.mjs";

const names = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const onPath = names.flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)));

export const chromiumPath = process.env.RELAYSCOPE_CHROMIUM || onPath.find((path) => existsSync(path));

/** The reason to skip the browser's tests, or false. CI must not pass without them. */
export const withoutChromium =
  !chromiumPath && !process.env.CI && "Chromium is not on PATH: install it, or set RELAYSCOPE_CHROMIUM to its path";

export async function startServer(...operands) {
  const args = [join(root, "dist/cli/main.js"), "open", ...operands, "--no-browser", "--port", "0"];
  const server = spawn(process.execPath, args, { stdio: ["ignore", "pipe", "inherit"] });
  for await (const text of server.stdout.iterator({ destroyOnReturn: false })) {
    const url = /http:\S+/.exec(text)?.[0];
    if (url) return { url, stop: () => server.kill() };
  }
  throw new Error("The server ended without giving its address");
}
