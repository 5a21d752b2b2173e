// Finds the linters that npm does not provide, and chooses the files that they look at.
import { join, relative } from "node:path";
import { isCached } from "./cache.js";
import { condaEnvironment } from "./conda.js";
import { cppFiles, filesBelow } from "./files.js";
import { findProgram, requireProgram } from "./process.js";

const packages = ["clang-tools=22.1.0", "ruff=0.16.9"];

/** Versions format differently, so the pinned ones come before any on PATH. */
export async function linter(name: "clang-format" | "clang-tidy" | "ruff"): Promise<string> {
  if (isCached("lint") || findProgram("micromamba", "mamba", "conda")) {
    return join(await condaEnvironment("lint", packages), "bin", name);
  }
  return requireProgram(name, `Install ${packages.join(" and ")}, or micromamba so that they can be fetched.`);
}

export interface Selection {
  cpp: string[];
  python: string[];
  /** Files and folders for Biome, which picks the kinds that it knows. */
  paths: string[];
}

/** The files at or below `paths`; with none, the whole project. */
export function select(paths: string[]): Selection {
  const prefixes = paths.map((path) => relative(".", path));
  const isChosen = (file: string) =>
    paths.length === 0 || prefixes.some((prefix) => prefix === "" || file === prefix || file.startsWith(`${prefix}/`));
  return {
    cpp: cppFiles().filter(isChosen),
    python: filesBelow(["tools", "tests", "examples", "bench"], /\.py$/).filter(isChosen),
    paths: paths.length > 0 ? paths : ["."],
  };
}
