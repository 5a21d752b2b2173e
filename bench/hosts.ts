// Where measurements run: each in a fresh Node process, or in a fresh page of Chromium.
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { type Browser, chromium } from "playwright-core";
import { serve } from "../cli/server.js";
import { capture, findProgram, ToolError } from "../tools/lib/process.js";
import type * as measurements from "./measure.js";

type Measurements = typeof measurements;

export interface Host {
  name: string;
  ownUrl: string;
  peerUrl: string;
  call<Name extends keyof Measurements>(
    name: Name,
    ...args: Parameters<Measurements[Name]>
  ): ReturnType<Measurements[Name]>;
  close(): Promise<void>;
}

const FOLDER = "build/bench";

async function bundle(): Promise<void> {
  await build({ entryPoints: ["bench/measure.ts"], outfile: join(FOLDER, "measure.mjs"), bundle: true, format: "esm" });
}

export async function nodeHost(): Promise<Host> {
  await bundle();
  const script = join(FOLDER, "child.mjs");
  writeFileSync(
    script,
    `import * as all from "./measure.mjs";
     const [name, args] = JSON.parse(process.argv[2]);
     process.stdout.write(JSON.stringify(await all[name](...args)), () => process.exit());`,
  );
  const call = async (name: string, ...args: unknown[]) =>
    JSON.parse(capture(process.execPath, [script, JSON.stringify([name, args])]));
  return {
    name: `Node ${process.versions.node}`,
    ownUrl: pathToFileURL("dist/lib/node.js").href,
    peerUrl: import.meta.resolve("onnxruntime-web"),
    call: call as Host["call"],
    close: async () => {},
  };
}

export function launchChromium(): Promise<Browser> {
  const executablePath =
    process.env.RELAYSCOPE_CHROMIUM || findProgram("chromium", "chromium-browser", "google-chrome");
  if (!executablePath)
    throw new ToolError("Chromium is not on PATH: install it, or set RELAYSCOPE_CHROMIUM to its path.");
  return chromium.launch({ executablePath });
}

export async function chromiumHost(): Promise<Host> {
  await bundle();
  for (const part of ["lib", "wasm"]) cpSync(join("dist", part), join(FOLDER, part), { recursive: true });
  for (const file of ["ort.wasm.min.mjs", "ort-wasm-simd-threaded.mjs", "ort-wasm-simd-threaded.wasm"]) {
    cpSync(join("node_modules/onnxruntime-web/dist", file), join(FOLDER, file));
  }
  writeFileSync(join(FOLDER, "index.html"), "<!doctype html><title>Benchmark</title>");
  const url = await serve(FOLDER, 0, { keepsProcessAlive: false });
  const browser = await launchChromium();
  const call = async (name: string, ...args: unknown[]) => {
    const page = await browser.newPage();
    await page.goto(url);
    const request = { module: `${url}measure.mjs`, name, args };
    return page
      .evaluate(async (asked) => (await import(asked.module))[asked.name](...asked.args), request)
      .finally(() => page.close());
  };
  return {
    name: `Chromium ${browser.version()}`,
    ownUrl: `${url}lib/index.js`,
    peerUrl: `${url}ort.wasm.min.mjs`,
    call: call as Host["call"],
    close: () => browser.close(),
  };
}
