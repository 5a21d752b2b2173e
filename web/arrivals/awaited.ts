// Gives a scene the files that it is waiting for, and keeps other files from taking its place meanwhile.
import type { SceneFile } from "relayscope";
import { type Arrival, baseName } from "../logic/files.js";
import type { Batch } from "./batch.js";

/** Returns the arrivals that are none of them. A file is known by its hash, whatever it is called. */
export async function supplyMissing(batch: Batch, arrivals: Arrival[]): Promise<Arrival[]> {
  const { store } = batch;
  const missing = new Map(store.missingFiles.value.map((file) => [file.sha256, file]));
  const sizes = new Set([...missing.values()].map(({ size }) => size));
  const rest: Arrival[] = [];
  for (const arrival of arrivals) {
    const file = sizes.has(arrival.contents.size) ? missing.get((await batch.cache(arrival)).sha256) : undefined;
    const contents = file && store.files.get(file);
    if (contents) await store.provideFile(file, contents);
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
