// Runs the `relayscope` command as a user does.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { modelPath, root } from "./files.mjs";
import { runProgram } from "./processes.mjs";

export const program = join(root, JSON.parse(readFileSync(join(root, "package.json"), "utf8")).bin.relayscope);

/** The arguments for a small network with its weights and input. */
export const net = [
  modelPath("net.relay"),
  "--params",
  modelPath("net.params"),
  "--input",
  `input=${modelPath("net-input.npy")}`,
];

export const relayscope = (args, options) => runProgram(process.execPath, [program, ...args], options);

export function succeeds(args, options) {
  const result = relayscope(args, options);
  assert.equal(result.status, 0, result.stderr);
  return result;
}

export const jsonOf = (args, options) => JSON.parse(succeeds([...args, "--json"], options).stdout);

export function fails(args, message, options) {
  const { status, stdout, stderr } = relayscope(args, options);
  assert.deepEqual([status, stdout], [2, ""], stderr);
  assert.match(stderr, message);
  assert.doesNotMatch(stderr, /^\s+at /m);
  return stderr;
}
