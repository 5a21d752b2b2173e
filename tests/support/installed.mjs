// The package as its users get it: packed, and installed in a project outside the checkout.
import { cpSync, existsSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { root } from "./files.mjs";
import { HANG_MS, outputOf } from "./processes.mjs";

/** A new project with the files of tests/fixtures/consumer/, which depends on the package by `specifierFor(folder)`. */
export function createProject(specifierFor, flags = []) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "relayscope-project-")));
  cpSync(join(root, "tests/fixtures/consumer"), folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), JSON.stringify({ name: "consumer", private: true, type: "module" }));
  const specifier = specifierFor(folder);
  // From a git URL, this builds everything.
  outputOf("npm", ["install", "--no-audit", "--no-fund", ...flags, specifier], { cwd: folder, timeout: 10 * HANG_MS });
  const installed = join(folder, "node_modules/relayscope");
  return { folder, specifier, installed, remove: () => rmSync(folder, { recursive: true, force: true }) };
}

/** Packs what is built now, without building again. */
function pack(folder) {
  const args = ["pack", "--ignore-scripts", "--json", "--pack-destination", folder];
  const [{ filename }] = JSON.parse(outputOf("npm", args, { cwd: root }));
  return join(folder, filename);
}

export const installTarball = () => createProject(pack, ["--offline"]);

export const isBuilt = (variant) => existsSync(join(root, `dist/wasm/relayscope-${variant}.wasm`));

/** A bundler looks for every variant, and the quick build has only one. */
export function standInForMissingVariants({ installed }) {
  for (const variant of ["strict", "relaxed", "threads"].filter((name) => !isBuilt(name))) {
    const code = `export default () => { throw new Error("${variant} was not built"); };`;
    writeFileSync(join(installed, `dist/wasm/relayscope-${variant}.js`), code);
  }
}
