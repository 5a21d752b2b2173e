// Gives a scene the files that it is waiting for, and keeps other files from taking its place meanwhile.
import type { SceneFile } from "relayscope";
import { type Arrival, baseName } from "../logic/files.js";
import type { Store } from "../logic/store.js";
import type { Batch } from "./batch.js";

/** Gives the scene a file from the cache, if it is still waiting for it. */
export async function supply(store: Store, sha256: string): Promise<void> {
  const file = store.missingFiles.value.find((missing) => missing.sha256 === sha256);
  const contents = file && store.files.get(file);
  if (contents) await store.provideFile(file, contents);
}

/** Returns the arrivals that the scene is not waiting for. A file is known by its hash, whatever it is called. */
export async function supplyMissing(batch: Batch, arrivals: Arrival[]): Promise<Arrival[]> {
  const missing = batch.store.missingFiles.value;
  const sizes = new Set(missing.map(({ size }) => size));
  const hashes = new Set(missing.map(({ sha256 }) => sha256));
  const rest: Arrival[] = [];
  for (const arrival of arrivals) {
    const sha256 = sizes.has(arrival.contents.size) ? (await batch.cache(arrival)).sha256 : "";
    if (hashes.has(sha256)) await supply(batch.store, sha256);
    else rest.push(arrival);
  }
  return rest;
}

/** Which of the missing files the user most likely took these for. */
export function meantFile(missing: SceneFile[], arrivals: Arrival[]): SceneFile {
  const alike = (partOf: (name: string) => string | undefined) =>
    missing.find((file) => arrivals.some(({ name }) => partOf(name) === partOf(file.name)));
  return alike(baseName) ?? alike((name) => name.split(".").at(-1)) ?? missing[0];
}

export function mismatchText({ name }: SceneFile, arrivals: Arrival[]): string {
  if (arrivals.length > 1) return `None of those files is the same ${name}: the SHA-256 differs.`;
  const given = baseName(arrivals[0].name);
  return `${given === baseName(name) ? "That" : given} is not the same ${name}: its SHA-256 differs.`;
}
