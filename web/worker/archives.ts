// Every input and node of a run as one file.
import { type SceneRun, type Tensor, writeTensors } from "relayscope";
import type { ArchiveVersion, Item } from "../panels.js";
import { difference } from "../tensor/logic/numbers.js";

export function archiveOf({ trace, original }: SceneRun, items: Item[], version: ArchiveVersion): Uint8Array {
  const listed = items.filter(({ role }) => role !== "weight");
  const names = listed.filter(({ readable }) => readable).map(({ name }) => name);
  if (version === "stored" || !original) return writeTensors(trace.toRecord(names), "npz");
  // An edit may turn the run into another branch.
  const ran = new Set(original.names);
  const earlier = listed.filter(({ name, role, readable }) => (role === "node" ? ran.has(name) : readable));
  const originals = original.toRecord(earlier.map(({ name }) => name));
  if (version === "original") return writeTensors(originals, "npz");
  const differences = Object.entries(trace.toRecord(names)).flatMap(([name, edited]): [string, Tensor][] => {
    const isComparable = Object.hasOwn(originals, name) && String(originals[name].shape) === String(edited.shape);
    return isComparable ? [[name, difference(edited, originals[name])]] : [];
  });
  return writeTensors(Object.fromEntries(differences), "npz");
}
