// Paths, scratch folders and comparisons for the tests that work with files.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { readTensors } from "relayscope";

export const root = fileURLToPath(new URL("../..", import.meta.url));

export const modelPath = (name) => join(root, "examples/models", name);

/** Negates [1, 2, 3], which is in the file of the same name with ".data" added. */
export const externalModel = join(root, "tests/fixtures/examples/external.onnx");

export const readTensorFile = (path) => readTensors(readFileSync(path));

/** The tensors that TVM or NumPy gave for one of the example models. */
export const expectedTensors = (name) => readTensorFile(join(root, "tests/fixtures/examples", `${name}.npz`));

/** A new folder, removed when the test ends. */
export function scratchFolder(context) {
  const folder = mkdtempSync(join(tmpdir(), "relayscope-"));
  context.after(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

export function scratchFile(context, name, contents) {
  const path = join(scratchFolder(context), name);
  writeFileSync(path, contents);
  return path;
}

export function assertTensorClose(actual, expected, label = "") {
  assert.deepEqual([actual.dtype, actual.shape], [expected.dtype, expected.shape], label);
  expected.data.forEach((value, i) => {
    const message = `${label}[${i}] is ${actual.data[i]}, not ${value}`;
    assert.ok(Math.abs(actual.data[i] - value) <= 1e-5 + 1e-4 * Math.abs(value), message);
  });
}
