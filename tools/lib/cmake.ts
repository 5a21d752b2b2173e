// Configures and builds a CMake project, with Ninja and ccache where they are installed.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join, resolve } from "node:path";
import { remove } from "./cache.js";
import { capture, type Environment, findProgram, requireProgram, run, ToolError } from "./process.js";

export interface Project {
  source: string;
  /** The build folder. */
  folder: string;
  variables: Record<string, string>;
  env?: Environment;
}

export function requireBuildTools(): void {
  requireProgram("cmake", "Install CMake 3.20 or later: https://cmake.org/download/");
  if (!findProgram("ninja", "make")) throw new ToolError("Neither ninja nor make is on PATH. Install one of them.");
}

/** Configures a project, unless its folder already has these settings. */
export function configure(project: Project): void {
  const launcher = findProgram("ccache") ?? "";
  const variables = {
    CMAKE_C_COMPILER_LAUNCHER: launcher,
    CMAKE_CXX_COMPILER_LAUNCHER: launcher,
    ...project.variables,
  };
  const args = [
    ...["-S", resolve(project.source), "-B", resolve(project.folder)],
    ...["-G", findProgram("ninja") ? "Ninja" : "Unix Makefiles"],
    ...Object.entries(variables).map(([name, value]) => `-D${name}=${value}`),
  ];
  const stamp = join(project.folder, "arguments.txt");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === args.join("\n")) return;
  // CMake cannot change the compiler or generator of a folder that it has configured.
  remove(join(project.folder, "CMakeCache.txt"));
  remove(stamp);
  capture("cmake", args, { env: environment(project) });
  writeFileSync(stamp, args.join("\n"));
}

/** Builds targets, going on after an error so that one run reports every file's. */
export function build(project: Project, targets: string[]): void {
  configure(project);
  const jobs = process.env.CMAKE_BUILD_PARALLEL_LEVEL || String(availableParallelism());
  const keepGoing = findProgram("ninja") ? ["-k", "0"] : ["-k"];
  const args = ["--build", project.folder, "--parallel", jobs, "--target", ...targets, "--", ...keepGoing];
  run("cmake", args, { env: environment(project) });
}

/** With relative paths and no working directory in its hash, ccache shares objects between checkouts. */
function environment(project: Project): Environment {
  const base = project.source === "." ? resolve(".") : dirname(project.folder);
  return { CCACHE_BASEDIR: base, CCACHE_NOHASHDIR: "1", CCACHE_DEPEND: "1", ...project.env };
}
