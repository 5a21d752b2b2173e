// npm run fuzz [-- [--seconds N] [--seeds FOLDER]... TARGET...]
import { copyFileSync, existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { build } from "../lib/cmake.js";
import { fuzzTargets, regressionFolder, startingInputs } from "../lib/fuzzing.js";
import { nativeProject, sanitizerEnvironment } from "../lib/native.js";
import { run, step, ToolError } from "../lib/process.js";

const options = {
  seconds: { type: "string", default: "60" },
  seeds: { type: "string", multiple: true },
} as const;

export async function main(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const known = fuzzTargets();
  const targets = positionals.length > 0 ? positionals : known;
  const unknown = targets.find((target) => !known.includes(target));
  if (unknown) throw new ToolError(`There is no fuzz target "${unknown}". Choose from ${known.join(", ")}.`);
  if (!/^[1-9]\d*$/.test(values.seconds)) throw new ToolError(`--seconds takes a whole number, not ${values.seconds}.`);

  const project = await nativeProject("fuzzers");
  if (project.variables.RELAYSCOPE_FUZZ !== "ON") throw new ToolError("Fuzzing needs Clang with libFuzzer on PATH.");
  build(
    project,
    targets.map((target) => `fuzz_${target}`),
  );
  for (const target of targets) {
    step(
      `Fuzzing ${target} for ${values.seconds} s. Once a failure is mended, keep it in ${regressionFolder(target)}/`,
    );
    const flags = [`-max_total_time=${values.seconds}`, ...fuzzerArguments(target), ...(values.seeds ?? [])];
    run(join(project.folder, `fuzz_${target}`), flags, { env: sanitizerEnvironment });
  }
}

/** The corpus grows in build/fuzz/. */
function fuzzerArguments(target: string): string[] {
  const corpus = join("build/fuzz", target);
  mkdirSync(corpus, { recursive: true });
  for (const input of startingInputs(target)) copyFileSync(input, join(corpus, input.replaceAll("/", "-")));
  const dictionary = `tests/fuzz/${target}.dict`;
  return [
    ...["-timeout=10", "-rss_limit_mb=4096", "-print_final_stats=1", `-artifact_prefix=build/fuzz/${target}-`],
    ...(existsSync(dictionary) ? [`-dict=${dictionary}`] : []),
    corpus,
  ];
}
