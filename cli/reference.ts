// The other side of a comparison: files of tensors, a dump, or a second model.

import { existsSync, statSync } from "node:fs";
import {
  isReferenceFile,
  type Model,
  type Reference,
  readReference,
  readReferencePath,
  type Tensor,
  type Trace,
  type TypeInfo,
} from "relayscope";
import { fitsType } from "../common/basics.js";
import type { Arguments } from "./arguments.js";
import { CommandError } from "./command.js";
import { reportNote } from "./diagnostics.js";
import { nameOf, readBytes } from "./files.js";
import { findSpelling, type OpenModel, openPath, parameterNames } from "./model.js";
import { Runner } from "./running.js";
import { listSome } from "./words.js";

/** How .npz, .npy, .params and .safetensors begin. */
const tensorFile = /^(PK|\x93NUMPY|\xb7\x9c|.{5}\0\0\0\{)/s;

/** One file with a name that does not tell is read, and told by its content. */
type Found = { kind: "paths" } | { kind: "tensors" | "model"; bytes: Uint8Array };

export async function findReference(paths: string[], args: Arguments): Promise<Found> {
  const [path] = paths;
  let found: Found = { kind: "paths" };
  if (paths.length === 1 && !isReferenceFile(path) && !(existsSync(path) && statSync(path).isDirectory())) {
    const bytes = await readBytes(path);
    found = { kind: tensorFile.test(String.fromCharCode(...bytes.subarray(0, 9))) ? "tensors" : "model", bytes };
  }
  if (found.kind !== "model" && args.has("other-params"))
    throw new CommandError("--other-params is for a second model");
  return found;
}

export async function openReference(paths: string[], args: Arguments): Promise<Reference | OpenModel | undefined> {
  const found = await findReference(paths, args);
  if (found.kind === "paths") return paths.length > 0 ? readReferencePath(paths) : undefined;
  if (found.kind === "tensors") return readReference({ [nameOf(paths[0])]: found.bytes });
  return openPath(paths[0], { params: args.all("other-params"), bytes: found.bytes });
}

function lacking(model: Model, given: Record<string, Tensor>) {
  const names = model.inputs.map(({ name }) => name);
  const supplied = new Set(Object.keys(given).map((key) => findSpelling(key, names)));
  return model.inputs.filter(({ name }) => !supplied.has(name));
}

function namedTensors(reference: Reference): [string, Tensor][] {
  if (reference.kind === "files") return Object.entries(reference.tensors);
  // The compiler calls its own constants p0, p1 and so on, which are not the parameters of those names.
  const given = reference.nodes.filter((node) => node.function === null && !/^p\d+$/.test(node.name));
  return given.flatMap(({ name, outputs: [{ tensor }] }) => (tensor ? [[name, tensor]] : []));
}

/** A reference often holds the input that it was made from. */
export function inputsFrom(reference: Reference, model: Model, given: Record<string, Tensor>): Record<string, Tensor> {
  const ports = new Map(lacking(model, given).map((port) => [port.name, port]));
  const names = [...ports.keys()];
  const taken = namedTensors(reference).flatMap(([key, tensor]): [string, Tensor][] => {
    const port = ports.get(findSpelling(key, names) ?? "");
    // A key such as %3 is a node's, even where a parameter is called 3.
    return port && !/^%\d+$/.test(key) && fitsType(tensor, port) ? [[port.name, tensor]] : [];
  });
  if (taken.length > 0) reportNote(`taken from the reference: ${listSome(taken.map(([name]) => name))}`);
  return Object.fromEntries(taken);
}

/** A second model takes what it lacks from the first one's run: by name, and its first input by its place. */
export function runnerForSecond(second: OpenModel, first: Runner, trace: Trace): Runner {
  const { model } = first.opened;
  const names = parameterNames(model);
  const given = Object.keys(first.inputs).flatMap((key) => findSpelling(key, names) ?? []);
  const known = new Set([...Object.keys(model.params), ...given, ...first.generated]);
  const inputs = new Map<string, Tensor>();
  const unused = new Set([...given, ...first.generated]);
  const take = (port: { name: string } & TypeInfo, name: string | undefined) => {
    const value = name !== undefined && known.has(name) && trace.get(name);
    if (!value || Array.isArray(value) || !fitsType(value, port)) return false;
    inputs.set(port.name, value);
    unused.delete(name);
    return true;
  };
  const secondNames = parameterNames(second.model);
  const counterparts = new Map(names.map((name) => [findSpelling(name, secondNames), name]));
  const left = second.model.inputs.filter(
    (port) => !take(port, findSpelling(port.name, names) ?? counterparts.get(port.name)),
  );
  const data = given[0] ?? model.inputs[0]?.name;
  const port = left.length === 1 || left[0]?.name === second.model.inputs[0]?.name ? left[0] : undefined;
  if (port && unused.has(data) && take(port, data)) {
    reportNote(`the second model's ${port.name} takes the value of ${data}`);
  }
  return new Runner(second, Object.fromEntries(inputs), first.fill);
}
