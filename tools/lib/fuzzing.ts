// Where the fuzz targets and their inputs are.
import { readdirSync } from "node:fs";
import { basename } from "node:path";

export function fuzzTargets(): string[] {
  return readdirSync("tests/fuzz")
    .filter((file) => file.endsWith(".cpp"))
    .map((file) => basename(file, ".cpp"));
}

/** Inputs that once made a target fail. */
export function regressionFolder(target: string): string {
  return `tests/fuzz/regressions/${target}`;
}
