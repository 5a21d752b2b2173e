// npm run format [-- PATH...]
import { parseArgs } from "node:util";
import { linter, select } from "../lib/linters.js";
import { packageProgram, run } from "../lib/process.js";

export async function main(args: string[]): Promise<void> {
  const { cpp, python, paths } = select(parseArgs({ args, allowPositionals: true }).positionals);
  if (cpp.length > 0) run(await linter("clang-format"), ["-i", ...cpp]);
  if (python.length > 0) {
    run(await linter("ruff"), ["check", "--quiet", "--select=I", "--fix", ...python]);
    run(await linter("ruff"), ["format", "--quiet", ...python]);
  }
  run(packageProgram("biome"), ["check", "--write", "--linter-enabled=false", "--no-errors-on-unmatched", ...paths]);
}
