// Every input and node of a run, or every layer's output, as one file.
import { RelayScopeError, type SceneRun, type Tensor, type Trace, writeTensors } from "relayscope";
import { bytesOfTypes } from "../../common/basics.js";
import type { ArchiveVersion, Item } from "../panels.js";
import { difference } from "../tensor/logic/numbers.js";

export function archiveOf(
  { model, trace, original }: SceneRun,
  items: Item[],
  version: ArchiveVersion,
  nodes: boolean,
) {
  const chosen = items.filter(({ role }) => role === "input" || (nodes && role === "node"));
  // A node may be a view of a weight, and copying all of those would end the worker.
  const size = bytesOfTypes(chosen.filter(({ readable }) => readable));
  if (size >= 2 ** 31) throw new RelayScopeError("limit", `the tensors take ${size} bytes, and a file holds 2 GiB`);
  const listed = chosen.map(({ name }) => name);
  const names = nodes ? listed : [...listed, ...model.layers.flatMap(({ outputs }) => outputs)];
  // An edit may turn the run into another branch.
  const recordOf = (one: Trace) => one.toRecord(names.filter((name) => one.has(name)));
  if (version === "stored" || !original) return writeTensors(recordOf(trace), "npz");
  const originals = recordOf(original);
  if (version === "original") return writeTensors(originals, "npz");
  const differences = Object.entries(recordOf(trace)).flatMap(([name, edited]): [string, Tensor][] => {
    const isComparable = Object.hasOwn(originals, name) && String(originals[name].shape) === String(edited.shape);
    return isComparable ? [[name, difference(edited, originals[name])]] : [];
  });
  return writeTensors(Object.fromEntries(differences), "npz");
}
