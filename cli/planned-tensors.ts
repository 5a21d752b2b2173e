// The tensors that a run is sure to keep, as far as the model's types tell before it starts.
import { type Model, type NodeInfo, RelayScopeError, type Tensor, type TypeInfo } from "relayscope";
import { findSpelling } from "../common/basics.js";

export interface Selection {
  keep?: string[];
  until?: string[];
  /** By name. What these nodes are computed from is not run. */
  set?: object;
}

/** What the library refuses here is left for the run to explain. */
function unlessRefused<Result>(attempt: () => Result): Result | undefined {
  try {
    return attempt();
  } catch (error) {
    if (error instanceof RelayScopeError) return undefined;
    throw error;
  }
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
  { keep, until, set = {} }: Selection,
): [string, TypeInfo][] {
  const outer = typedNodes(model, inputs).filter(({ parent }) => parent === null);
  const nodes = new Map(outer.map((node) => [node.name, node]));
  const ownName = (name: string) => unlessRefused(() => model.nodes[model.indexOf(name)].name) ?? name;

  let kept = keep ?? [...nodes.keys()];
  const given = new Set(Object.keys(set).map(ownName));
  if (!keep && (until || given.size > 0)) {
    const needed = new Set((until ?? model.outputs.map(({ name }) => name)).map(ownName));
    for (const name of needed) {
      for (const operand of given.has(name) ? [] : (nodes.get(name)?.inputs ?? [])) needed.add(operand);
    }
    kept = [...needed];
  }
  return kept.flatMap((name) => {
    const node = nodes.get(keep ? ownName(name) : name);
    return node ? leavesOf(name, node) : [];
  });
}
