// Lets a test import the page's TypeScript.
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { root } from "./files.mjs";

let bundles = 0;

/** The exports of the modules at these paths from the project's root. They share the test's own "relayscope". */
export async function importBundled(...paths) {
  // Only inside the package does its own name resolve.
  const folder = join(root, "build/test-bundles");
  mkdirSync(folder, { recursive: true });
  const outfile = join(folder, `${process.pid}-${bundles++}.mjs`);
  const contents = paths.map((path) => `export * from ${JSON.stringify(`./${path}`)};`).join("\n");
  await build({
    stdin: { contents, resolveDir: root },
    outfile,
    bundle: true,
    format: "esm",
    external: ["relayscope", "node:*"],
  });
  return import(pathToFileURL(outfile).href).finally(() => rmSync(outfile));
}
