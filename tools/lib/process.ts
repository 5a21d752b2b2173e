// Finding and running other programs. The tools run with the repository's root as their working directory.
import { type SpawnSyncOptions, spawnSync } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { basename, delimiter, join, resolve } from "node:path";

/** A failure that the user can act on, shown without a stack trace. */
export class ToolError extends Error {
  override name = "ToolError";
}

export type Environment = Record<string, string>;
export type RunOptions = Omit<SpawnSyncOptions, "env" | "encoding"> & { env?: Environment };

/** Announces a slow step. */
export function step(message: string): void {
  console.error(`==> ${message}`);
}

/** The path of the first of these programs that is on PATH. */
export function findProgram(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function requireProgram(name: string, advice: string): string {
  const path = findProgram(name);
  if (!path) throw new ToolError(`${name} is not on PATH. ${advice}`);
  return path;
}

/** A program from one of the npm packages. */
export function packageProgram(name: string): string {
  return resolve("node_modules", ".bin", name);
}

/** Runs a program, showing its output, and throws if it fails. */
export function run(program: string, args: string[], options: RunOptions = {}): void {
  capture(program, args, { stdio: ["ignore", "inherit", "inherit"], ...options });
}

/** Runs a program and returns its output, which is shown only if it fails. */
export function capture(program: string, args: string[], options: RunOptions = {}): string {
  const env = { ...process.env, ...options.env };
  const result = spawnSync(program, args, { maxBuffer: 1 << 28, ...options, env, encoding: "utf8" });
  if (result.status === 0) return result.stdout ?? "";
  const cause = result.error?.message ?? result.signal ?? `exit status ${result.status}`;
  throw new ToolError(`${basename(program)} failed (${cause})\n${result.stdout ?? ""}${result.stderr ?? ""}`.trim());
}

/** Tries each way in turn until one works; if none does, says why each failed. */
export async function firstThatWorks<Result>(
  failure: string,
  ways: (() => Result | Promise<Result>)[],
): Promise<Result> {
  const causes: string[] = [];
  for (const way of ways) {
    try {
      return await way();
    } catch (error) {
      causes.push(`  - ${(error as Error).message.replaceAll("\n", "\n    ")}`);
    }
  }
  throw new ToolError([failure, ...causes].join("\n"));
}
