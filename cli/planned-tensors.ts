// The tensors that a run is sure to keep, as far as the model's types tell before it starts.
import type { Model, NodeInfo, Tensor, TypeInfo } from "relayscope";
import { findSpelling } from "../common/basics.js";
import { layerOutputs, nodeNamed, unlessRefused } from "./naming.js";

export interface Selection {
  keep?: string[];
  until?: string[];
  /** By name. What these nodes are computed from is not run. */
  set?: object;
  /** Whether every node is saved, and not only the outputs of the layers. */
  nodes: boolean;
}

/** With the open extents that the inputs settle. */
function typedNodes(model: Model, inputs: Record<string, Tensor>): readonly NodeInfo[] {
  const open = model.inputs.filter(({ shape }) => !shape?.every((extent) => typeof extent === "number"));
  const names = open.map(({ name }) => name);
  const shapes = Object.entries(inputs).flatMap(([key, { shape }]) => {
    const name = findSpelling(key, names);
    return name === undefined ? [] : [[name, shape]];
  });
  const pinned = shapes.length > 0 ? unlessRefused(() => model.withShapes(Object.fromEntries(shapes))) : undefined;
  const nodes = (pinned ?? model).nodes;
  pinned?.dispose();
  return nodes;
}

function leavesOf(name: string, type: TypeInfo): [string, TypeInfo][] {
  if (type.fields) return type.fields.flatMap((field, i) => leavesOf(`${name}.${i}`, field));
  return type.dtype ? [[name, type]] : [];
}

/** Each tensor's name and type. A node inside a function or branch may never run, and is left out. */
export function plannedTensors(
  model: Model,
  inputs: Record<string, Tensor>,
  { keep, until, set = {}, nodes: asNodes }: Selection,
): [string, TypeInfo][] {
  const outer = typedNodes(model, inputs).filter(({ parent }) => parent === null);
  const nodes = new Map(outer.map((node) => [node.name, node]));
  const ownName = (name: string) => nodeNamed(model, name)?.name ?? name;

  const leavesAt = (key: string, name: string) => (nodes.has(name) ? leavesOf(key, nodes.get(name) as NodeInfo) : []);
  if (keep) return keep.flatMap((name) => leavesAt(name, ownName(name)));

  const given = new Set(Object.keys(set).map(ownName));
  const isPart = until !== undefined || given.size > 0;
  const needed = new Set(isPart ? (until ?? model.outputs.map(({ name }) => name)).map(ownName) : nodes.keys());
  for (const name of isPart ? needed : []) {
    for (const operand of given.has(name) ? [] : (nodes.get(name)?.inputs ?? [])) needed.add(operand);
  }
  if (asNodes) return [...needed].flatMap((name) => leavesAt(name, name));
  return layerOutputs(model).flatMap(({ node, tensor }) => (needed.has(node.name) ? leavesAt(tensor, node.name) : []));
}
