// Running other programs, so that one that hangs fails its test by name and holds up no other.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";

/** Far longer than any of them takes on a busy machine. */
export const HANG_MS = 180_000;

/** The status and the printed text of a program that has ended. */
export function runProgram(program, args, options) {
  const result = spawnSync(program, args, { encoding: "utf8", timeout: HANG_MS, killSignal: "SIGKILL", ...options });
  if (result.error?.code === "ETIMEDOUT") {
    assert.fail(`${program} ${args.join(" ")} did not end. It printed:\n${result.stdout}${result.stderr}`);
  }
  return result;
}

/** What a program prints that must succeed. */
export function outputOf(program, args, options) {
  const { status, stdout, stderr, error } = runProgram(program, args, options);
  assert.equal(status, 0, error ?? `${stdout}${stderr}`);
  return stdout;
}
