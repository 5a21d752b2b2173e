// npm run lint [-- [--no-tidy] PATH...]
import { existsSync } from "node:fs";
import { parseArgs } from "node:util";
import { linter, select } from "../lib/linters.js";
import { packageProgram, run, step, ToolError } from "../lib/process.js";
import { tidy } from "../lib/tidy.js";

type Check = [name: string, applies: boolean, check: () => void | Promise<void>];

export async function main(args: string[]): Promise<void> {
  const options = { "no-tidy": { type: "boolean" } } as const;
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const { cpp, python, paths } = select(positionals);
  const biome = ["check", "--error-on-warnings", "--no-errors-on-unmatched", ...paths];
  await runChecks([
    ["clang-format", cpp.length > 0, async () => run(await linter("clang-format"), ["--dry-run", "--Werror", ...cpp])],
    ["Biome", true, () => run(packageProgram("biome"), biome)],
    ["tsc", true, () => run(packageProgram("tsc"), ["--project", "tsconfig.json"])],
    ["tsc (page)", existsSync("web"), () => run(packageProgram("tsc"), ["--project", "web/tsconfig.json"])],
    ["Ruff", python.length > 0, async () => run(await linter("ruff"), ["check", "--quiet", ...python])],
    ["Ruff (format)", python.length > 0, async () => run(await linter("ruff"), ["format", "--check", ...python])],
    ["clang-tidy", cpp.length > 0 && !values["no-tidy"], () => tidy(cpp)],
  ]);
}

/** Runs every check, so that one run shows all that there is to mend. */
async function runChecks(checks: Check[]): Promise<void> {
  const failed: string[] = [];
  for (const [name, , check] of checks.filter(([, applies]) => applies)) {
    step(name);
    try {
      await check();
    } catch (error) {
      if (!(error instanceof ToolError)) throw error;
      console.error(error.message);
      failed.push(name);
    }
  }
  if (failed.length > 0) throw new ToolError(`Failed: ${failed.join(", ")}. \`npm run format\` mends formatting.`);
}
