// Bundles the page to dist/web/, a folder of static files that needs nothing beside it.
import { cpSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { remove } from "./cache.js";
import { buildElement } from "./element.js";
import { step } from "./process.js";
import { bundleWorker, standalonePage } from "./standalone.js";
import { buildTutorials } from "./tutorials.js";

export async function buildPage(): Promise<void> {
  step("Bundling the page");
  remove("dist/web");
  await build({
    entryPoints: { main: "web/main.tsx", worker: "web/worker/main.ts", style: "web/styles/index.css" },
    // The library looks for its WebAssembly in ../wasm/, so its bundle lies one folder down.
    outdir: "dist/web/app",
    external: ["../wasm/relayscope-*"],
    bundle: true,
    minify: true,
    format: "esm",
    target: "es2022",
  });
  const worker = await bundleWorker();
  writeFileSync("dist/web/standalone.html", await standalonePage(worker));
  await buildElement(worker);
  await buildTutorials();
  cpSync("web/public", "dist/web", { recursive: true });
  cpSync("examples/models", "dist/web/examples", { recursive: true });
  cpSync("dist/wasm", "dist/web/wasm", { recursive: true });
  for (const name of ["LICENSE", "NOTICE"]) cpSync(name, `dist/web/${name}.txt`);
}
