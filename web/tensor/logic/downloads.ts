// The files that the panel saves, and what they are called.
import type { RunReader } from "../../panels.js";
import { type Reading, readValue, withContext } from "./reading.js";
import type { Settings } from "./settings.js";
import { type Subject, subjectOf, type Version } from "./subject.js";

export interface Download {
  bytes: Uint8Array;
  name: string;
}

const fileStem = (name: string) =>
  name
    .replace(/[^\w.-]+/g, "_")
    .replace(/^[_.]+/, "")
    .slice(0, 100) || "tensor";

const suffixOf = (version: Version) => (version === "stored" ? "" : `-${version}`);

export function fileNameOf(name: string, { paths, field, step, steps, version }: Subject): string {
  return `${fileStem(name)}${paths[field] ?? ""}${steps > 1 ? `-step${step}` : ""}${suffixOf(version)}.npy`;
}

/** It is read anew, since the panel holds the last run's tensor for a moment after a change. */
export async function shownFile(reader: RunReader, { flow, item }: Reading, settings: Settings): Promise<Download> {
  const reading = await withContext(reader, await readValue(reader, flow, item));
  const subject = subjectOf(reading, settings.field, settings.step, settings.show);
  if (!subject) throw new Error(reading.problem ?? "This holds no tensors.");
  return { bytes: await reader.write(subject.shown), name: fileNameOf(item.name, subject) };
}

/** Most tensors have no scale, so there is no file of all real values. */
export async function wholeFile(reader: RunReader, shown: Version, nodes: boolean): Promise<Download> {
  const version = shown === "real" ? "stored" : shown;
  return { bytes: await reader.archive(version, nodes), name: `tensors${suffixOf(version)}.npz` };
}
