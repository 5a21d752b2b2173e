// Fetches a published model's file into the build's cache, for the conformance scripts.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

const { RELAYSCOPE_CACHE, XDG_CACHE_HOME, HF_ENDPOINT } = process.env;
export const cache = RELAYSCOPE_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "relayscope");

export async function download(repository, { file, sha256 }) {
  const path = join(cache, "models", repository, file);
  if (existsSync(path)) return readFileSync(path);
  const response = await fetch(`${HF_ENDPOINT ?? "https://huggingface.co"}/${repository}/resolve/main/${file}`);
  assert.ok(response.ok, `cannot download ${response.url}: ${response.status}`);
  const bytes = Buffer.from(await response.arrayBuffer());
  assert.equal(createHash("sha256").update(bytes).digest("hex"), sha256, `${file} has changed`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, bytes);
  renameSync(`${path}.${process.pid}`, path);
  return bytes;
}
