// npm test [-- [--dev] [--no-build] FILE...]
import { parseArgs } from "node:util";
import { filesBelow } from "../lib/files.js";
import { run, step } from "../lib/process.js";
import { buildAll, buildOptions, buildScripts } from "./build.js";

export async function main(args: string[]): Promise<void> {
  const options = { ...buildOptions, "no-build": { type: "boolean" } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  if (!values["no-build"]) await buildAll(values);
  // The quick build leaves out the page, which the tests share and so must not build for themselves.
  if (values["no-build"] || values.dev) await buildScripts();
  const files = positionals.length > 0 ? positionals : filesBelow(["tests"], /\.test\.mjs$/);
  step("Running the tests");
  run(process.execPath, ["--test", "--test-reporter=spec", ...files]);
}
