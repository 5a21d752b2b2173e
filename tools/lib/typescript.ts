// Compiles the library to dist/lib/ and the command to dist/cli/.
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { buildSync } from "esbuild";
import { remove } from "./cache.js";
import { packageProgram, run, step } from "./process.js";

/** This build of @exodus/bytes leaves decoding to the platform, and not to 380 KB of its own tables. */
const SMALL_BUILDS = {
  "@exodus/bytes/encoding-browser.js": "./node_modules/@exodus/bytes/encoding-browser.browser.js",
};

export function buildTypeScript({ checkTypes }: { checkTypes: boolean }): void {
  step("Compiling TypeScript");
  remove("dist/lib");
  const declarations = ["--project", "tsconfig.lib.json", "--emitDeclarationOnly"];
  run(packageProgram("tsc"), [...declarations, ...(checkTypes ? [] : ["--noCheck"])]);
  bundleLibrary();
  if (checkTypes) run(packageProgram("tsc"), ["--project", "tsconfig.cli.json"]);
  bundleCommand();
}

/** Each module costs an import about half a millisecond, or a request. Both entry points share one chunk's state. */
function bundleLibrary(): void {
  buildSync({
    entryPoints: ["wasm/index.ts", "wasm/node.ts"],
    outdir: "dist/lib",
    chunkNames: "library",
    bundle: true,
    splitting: true,
    platform: "neutral",
    alias: SMALL_BUILDS,
    format: "esm",
    target: "es2022",
    external: ["node:*", "../wasm/relayscope-*", "./csv.js"],
  });
  // Other people's code for reading tables, which is fetched only when one is read.
  buildSync({
    entryPoints: ["wasm/api/files/csv.ts"],
    outdir: "dist/lib",
    bundle: true,
    minify: true,
    platform: "browser",
    format: "esm",
    target: "es2022",
  });
  restoreClassNames("dist/lib/library.js");
}

/** esbuild names a class that mentions itself `_Model`, and its `keepNames` would stop a user's bundler shaking. */
function restoreClassNames(path: string): void {
  const code = readFileSync(path, "utf8");
  const names = new Set([...code.matchAll(/^var (\w+) = class _\1\b/gm)].map(([, name]) => name));
  writeFileSync(
    path,
    code.replace(/\b_(\w+)/g, (word, name) => (names.has(name) ? name : word)),
  );
}

/** Bundled, so that the package needs no other, and in chunks, so that each subcommand loads only its own code. */
function bundleCommand(): void {
  remove("dist/cli");
  buildSync({
    entryPoints: { main: "cli/main.ts", "engine-process": "cli/against/engine-process.ts" },
    outdir: "dist/cli",
    bundle: true,
    splitting: true,
    platform: "node",
    alias: SMALL_BUILDS,
    format: "esm",
    target: "node20",
    external: ["relayscope"],
    // For the CommonJS among the bundled packages.
    banner: { js: 'import { createRequire as __from } from "node:module"; const require = __from(import.meta.url);' },
  });
  chmodSync("dist/cli/main.js", 0o755);
}
