// Bundles the page to dist/web/, a folder of static files that needs nothing beside it.
import { cpSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { type BuildOptions, build } from "esbuild";
import { onnxruntimeWebFiles } from "../../cli/onnxruntime-web.js";
import { remove } from "./cache.js";
import { buildElement } from "./element.js";
import { step } from "./process.js";
import { bundleStartup, bundleWorker, standalonePage } from "./standalone.js";
import { pageTarget } from "./targets.js";
import { buildTutorials } from "./tutorials.js";

export async function buildPage(): Promise<void> {
  step("Bundling the page");
  remove("dist/web");
  const options: BuildOptions = {
    // The library looks for its WebAssembly in ../wasm/, so its bundle lies one folder down.
    outdir: "dist/web/app",
    external: ["../wasm/relayscope-*"],
    bundle: true,
    minify: true,
    format: "esm",
    ...pageTarget,
  };
  // In chunks, so that an image's decoder is fetched only for an image.
  await build({ ...options, entryPoints: { main: "web/main.tsx" }, splitting: true });
  await build({ ...options, entryPoints: { worker: "web/worker/main.ts" }, splitting: true });
  await build({ ...options, entryPoints: { onnxruntime: "web/onnxruntime/main.ts", style: "web/styles/index.css" } });
  writeFileSync("dist/web/app/startup.js", await bundleStartup());
  const worker = await bundleWorker();
  writeFileSync("dist/web/standalone.html", await standalonePage(worker));
  await buildElement(worker);
  await buildTutorials();
  cpSync("web/public", "dist/web", { recursive: true });
  cpSync("examples/models", "dist/web/examples", { recursive: true });
  cpSync("dist/wasm", "dist/web/wasm", { recursive: true });
  for (const [name, path] of await onnxruntimeWebFiles([resolve("package.json")], readFile))
    cpSync(path, `dist/web/${name}`);
  for (const name of ["LICENSE", "NOTICE"]) cpSync(name, `dist/web/${name}.txt`);
}
