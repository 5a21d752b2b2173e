// The other side of a comparison: files of tensors, a dump, or a second model.

import {
  type Comparison,
  identifyFile,
  inputsForSecond,
  type Model,
  type ParamsFile,
  type Reference,
  readReference,
  readReferencePath,
  renameByPlace,
  type Tensor,
  type Trace,
} from "relayscope";
import { isReferenceFile, mayBeFor } from "../common/basics.js";
import { inputsHeldBy } from "../common/reference-inputs.js";
import { type Arguments, CommandError } from "./command.js";
import { blaming, reportNote } from "./diagnostics.js";
import { isFolder, nameOf, readBytes } from "./files.js";
import { checkLeftovers, type OpenModel, openPath, readParams } from "./model.js";
import { Renames } from "./renames.js";
import { Runner } from "./running.js";
import { listSome } from "./words.js";

/** One file with a name that does not tell is read, and told by its content. */
type Found = { kind: "paths" } | { kind: "tensors" | "model"; bytes: Uint8Array };

export async function findReference(paths: string[], args: Arguments): Promise<Found> {
  const [path] = paths;
  let found: Found = { kind: "paths" };
  if (paths.length === 1 && (!isReferenceFile(path) || /\.pb$/i.test(path)) && !isFolder(path)) {
    const bytes = await readBytes(path);
    found = { kind: (await identifyFile(bytes, { name: path })).kind === "tensors" ? "tensors" : "model", bytes };
  }
  if (found.kind !== "model" && args.has("other-params"))
    throw new CommandError("--other-params is for a second model");
  return found;
}

export async function openReference(paths: string[], args: Arguments): Promise<Reference | OpenModel | undefined> {
  const found = await findReference(paths, args);
  if (found.kind === "paths") return paths.length > 0 ? readReferencePath(paths) : undefined;
  if (found.kind === "tensors") return readReference({ [nameOf(paths[0])]: found.bytes });
  return openSecondModel(paths[0], found.bytes, await readParams(args.all("other-params")), args);
}

export async function openSecondModel(path: string, bytes: Uint8Array, params: ParamsFile[], args: Arguments) {
  const second = await openPath(path, { params, bytes }, args);
  // What it lacks it takes from the first model, which would hide a misspelt name.
  if (params.length > 0) await blaming(nameOf(path), () => checkLeftovers(second.model, {}, args));
  return second;
}

/** A reference often holds the input that it was made from. */
export function inputsFrom(
  reference: Reference,
  model: Model,
  given: Record<string, Tensor>,
  args: Arguments,
): Record<string, Tensor> {
  const rename = { ...renameByPlace(reference, model), ...Renames.of(args).rest };
  const taken = inputsHeldBy(reference, model, given, rename);
  if (Object.keys(taken).length > 0) reportNote(`taken from the reference: ${listSome(Object.keys(taken))}`);
  return taken;
}

/** A difference means nothing if the reference's input has another name, and one was generated in its place. */
export function checkUnmatched(comparison: Comparison, reference: Reference, model: Model, generated: string[]): void {
  if (comparison.first === null || reference.kind !== "files") return;
  const names = new Set(generated);
  const ports = model.inputs.filter(({ name }) => names.has(name));
  for (const key of comparison.unknown) {
    const tensor = Object.hasOwn(reference.tensors, key) && reference.tensors[key];
    const meant = ports.filter((port) => tensor && mayBeFor(tensor, port)).map(({ name }) => name);
    if (meant.length === 0) continue;
    throw new CommandError(
      `the reference's "${key}" matches nothing, and may be meant for ${listSome(meant, 4)}, which was generated; ` +
        `give --rename ${key}=${meant[0]}, or --allow-unused if it is not`,
    );
  }
}

/** A second model takes what it lacks from the first one's run. */
export function runnerForSecond(second: OpenModel, first: Runner, trace: Trace): Runner {
  const { inputs, warnings } = inputsForSecond(first.opened.model, trace, second.model, { companions: true });
  warnings.forEach(reportNote);
  return new Runner(second, inputs, first.fill, true);
}
