// Runs one of tools/commands/ in a fresh clone: installs the npm packages if need be, then compiles and starts it.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const [command, ...args] = process.argv.slice(2);

/** @param {string} folder */
function readManifest(folder) {
  const path = join(folder, "package.json");
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : {};
}

const pinned = Object.entries(readManifest(root).devDependencies);
if (pinned.some(([name, version]) => readManifest(join(root, "node_modules", name)).version !== version)) {
  console.error("Installing the npm packages");
  const install = "npm ci --include=dev --ignore-scripts --no-audit --no-fund";
  if (spawnSync(install, { cwd: root, stdio: "inherit", shell: true }).status !== 0) process.exit(1);
}

const { build } = await import("esbuild");
const outfile = join(root, "build", "tools", `${command}.mjs`);
const entryPoints = [join(root, "tools", "commands", `${command}.ts`)];
await build({ entryPoints, outfile, bundle: true, packages: "external", platform: "node", format: "esm" });

process.chdir(root);
try {
  const { main } = await import(pathToFileURL(outfile).href);
  await main(args);
} catch (error) {
  const { name, code, message } = /** @type {NodeJS.ErrnoException} */ (error);
  if (name !== "ToolError" && !code?.startsWith("ERR_PARSE_ARGS")) throw error;
  console.error(`\nerror: ${message}`);
  process.exit(1);
}
