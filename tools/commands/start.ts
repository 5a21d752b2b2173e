// npm start [-- [--no-build] ARGUMENTS...]: builds, and then is `relayscope open`.
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { buildAll, buildScripts } from "./build.js";

export async function main(args: string[]): Promise<void> {
  await (args.includes("--no-build") ? buildScripts() : buildAll({}));
  const program = resolve("dist/cli/main.js");
  const given = args.filter((arg) => arg !== "--no-build");
  // A script that starts the server does not want a window.
  if (!process.stdout.isTTY && !given.includes("--no-browser")) given.push("--no-browser");
  // npm runs scripts in the package's folder, but paths are meant from where it was called.
  if (process.env.npm_lifecycle_event === "start" && process.env.INIT_CWD) process.chdir(process.env.INIT_CWD);
  process.argv = [process.execPath, program, "open", ...given];
  await import(pathToFileURL(program).href);
}
