// npm's `prepare` script. It builds for `npm pack` and for a project that installs this one from git or a folder.
// npm also runs it for `npm install` and `npx` in the checkout, where nobody has asked for a build.
import { realpathSync } from "node:fs";
import { sep } from "node:path";
import { fileURLToPath } from "node:url";

const { INIT_CWD = ".", npm_command = "", npm_config_ignore_scripts } = process.env;
const root = fileURLToPath(new URL("..", import.meta.url));
const isInCheckout = (realpathSync(INIT_CWD) + sep).startsWith(root);

// npm 10 runs this for `npm pack` even when told to ignore scripts.
if (npm_config_ignore_scripts !== "true" && (!isInCheckout || ["pack", "publish"].includes(npm_command))) {
  process.argv[2] = "build";
  await import("./bootstrap.mjs");
}
