// npm run test:native [-- GOOGLETEST_OPTION...]
import { join } from "node:path";
import { build } from "../lib/cmake.js";
import { fuzzTargets, startingInputs } from "../lib/fuzzing.js";
import { nativeProject, sanitizerEnvironment } from "../lib/native.js";
import { capture, run, step } from "../lib/process.js";

export async function main(args: string[]): Promise<void> {
  const project = await nativeProject("tests");
  const targets = project.variables.RELAYSCOPE_FUZZ === "ON" && args.length === 0 ? fuzzTargets() : [];
  step("Building the native tests under the sanitizers");
  build(project, ["native_tests", ...targets.map((target) => `fuzz_${target}`)]);
  run(join(project.folder, "native_tests"), ["--gtest_brief=1", ...args], { env: sanitizerEnvironment });
  for (const target of targets) {
    const inputs = startingInputs(target);
    if (inputs.length === 0) continue;
    step(`Replaying ${inputs.length} inputs through the fuzz target ${target}`);
    capture(join(project.folder, `fuzz_${target}`), inputs, { env: sanitizerEnvironment });
  }
}
