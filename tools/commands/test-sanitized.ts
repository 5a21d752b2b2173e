// npm run test:sanitized [-- FILE...]
import { cpSync } from "node:fs";
import { join } from "node:path";
import { remove } from "../lib/cache.js";
import { build } from "../lib/cmake.js";
import { run, step } from "../lib/process.js";
import { buildTypeScript } from "../lib/typescript.js";
import { wasmProject } from "../lib/wasm.js";

const kernelTests = ["tests/kernels.test.mjs", "tests/kernels-structured.test.mjs", "tests/operators.test.mjs"];

export async function main(files: string[]): Promise<void> {
  const project = await wasmProject();
  step("Building the SIMD kernels under AddressSanitizer");
  build(project, ["sanitized"]);
  buildTypeScript({ checkTypes: false });

  // The tests import the package by its name, so they run in a copy of it that has the other module.
  const copy = "build/sanitized";
  remove(copy);
  for (const path of ["package.json", "dist/lib", "tests"]) cpSync(path, join(copy, path), { recursive: true });
  cpSync(join(project.folder, "sanitized"), join(copy, "dist/wasm"), { recursive: true });

  step("Running the kernels' tests");
  const args = ["--test", "--test-reporter=spec", ...(files.length > 0 ? files : kernelTests)];
  run(process.execPath, args, { cwd: copy, env: { RELAYSCOPE_BUILD: "relaxed-1" } });
}
