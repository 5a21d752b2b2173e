// The values that a reference was made from, where it holds them.
import type { Model, Reference, Tensor } from "relayscope";
import { findSpelling, fittedType } from "./basics.js";

function lacking(model: Pick<Model, "inputs">, given: Record<string, Tensor>) {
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

/** For the parameters that have no value and are not `given` one. */
export function inputsHeldBy(
  reference: Reference,
  model: Pick<Model, "inputs">,
  given: Record<string, Tensor>,
  rename: Record<string, string>,
): Record<string, Tensor> {
  const renamed = new Map(Object.entries(rename));
  const ports = new Map(lacking(model, given).map((port) => [port.name, port]));
  const names = [...ports.keys()];
  const taken = namedTensors(reference).flatMap(([key, tensor]): [string, Tensor][] => {
    const port = ports.get(findSpelling(renamed.get(key) ?? key, names) ?? "");
    // A key such as %3 is a node's, even where a parameter is called 3.
    return port && !/^%\d+$/.test(renamed.get(key) ?? key) && fittedType(tensor, port) ? [[port.name, tensor]] : [];
  });
  return Object.fromEntries(taken);
}
