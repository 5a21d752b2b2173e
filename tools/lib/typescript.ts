// Compiles the library to dist/lib/ and the command to dist/cli/.
import { chmodSync, cpSync } from "node:fs";
import { buildSync } from "esbuild";
import { remove } from "./cache.js";
import { packageProgram, run, step } from "./process.js";

export function buildTypeScript({ checkTypes }: { checkTypes: boolean }): void {
  step("Compiling TypeScript");
  remove("dist/lib");
  run(packageProgram("tsc"), ["--project", "tsconfig.lib.json", ...(checkTypes ? [] : ["--noCheck"])]);
  if (checkTypes) run(packageProgram("tsc"), ["--project", "tsconfig.cli.json"]);
  bundleCommand();
}

/** Bundled, so that the package needs no other, and in chunks, so that each subcommand loads only its own code. */
function bundleCommand(): void {
  remove("dist/cli");
  buildSync({
    entryPoints: ["cli/main.ts"],
    outdir: "dist/cli",
    bundle: true,
    splitting: true,
    platform: "node",
    format: "esm",
    target: "node20",
    external: ["relayscope"],
    // For the CommonJS among the bundled packages.
    banner: { js: 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);' },
  });
  cpSync("node_modules/@jsquash/jpeg/codec/dec/mozjpeg_dec.wasm", "dist/cli/mozjpeg_dec.wasm");
  chmodSync("dist/cli/mozjpeg_dec.wasm", 0o644);
  chmodSync("dist/cli/main.js", 0o755);
}
