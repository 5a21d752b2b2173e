// Where the fuzz targets and their inputs are.
import { readdirSync } from "node:fs";
import { basename } from "node:path";
import { filesBelow } from "./files.js";

export function fuzzTargets(): string[] {
  return readdirSync("tests/fuzz")
    .filter((file) => file.endsWith(".cpp"))
    .map((file) => basename(file, ".cpp"));
}

/** Inputs that once made a target fail. */
export function regressionFolder(target: string): string {
  return `tests/fuzz/regressions/${target}`;
}

/** A target's seeds, its regressions, and the fixtures with its name as their extension. */
export function startingInputs(target: string): string[] {
  return [
    ...filesBelow([`tests/fuzz/seeds/${target}`, regressionFolder(target)], /./),
    ...filesBelow(["tests/fixtures"], new RegExp(`\\.${target}$`)),
  ];
}
