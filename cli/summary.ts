// What a run gave, as plain data: the command prints it as JSON or as a table.

import type { Dimension, DType, Model, Stats, Tensor, Trace, TypeInfo, Value } from "relayscope";
import { elementsOf } from "../common/basics.js";

export interface Row extends Omit<Stats, "histogram"> {
  name: string;
  op: string;
  line: number | null;
  aliases: string[];
  /** Both are null for a value of a data type, whose statistics cover all the tensors in it. */
  dtype: DType | null;
  shape: Dimension[] | null;
}

export interface Output {
  name: string;
  dtype: string;
  shape: number[];
  /** The first elements. A string stands for what a JSON number cannot hold. */
  head: (number | string)[];
}

const headLength = 10;

/** A row for each of `names`, or for each field of one that is a tuple. */
export function rowsOf(model: Model, trace: Trace, names: readonly string[]): Row[] {
  // A later node wins an alias, and a node's own name beats any alias.
  const nodes = new Map([
    ...model.nodes.flatMap((node) => node.aliases.map((alias) => [alias, node] as const)),
    ...model.nodes.map((node) => [node.name, node] as const),
  ]);
  return names.flatMap((asked) => {
    const named = nodes.get(asked);
    const node = named ?? findNode(model, asked);
    const origin = { op: node?.op ?? "parameter", line: node?.line ?? null, aliases: node?.aliases ?? [] };
    return leaves(trace, asked, named).map(({ name, dtype, shape }) => {
      const { histogram: _, ...stats } = trace.stats(name);
      return { name, ...origin, dtype, shape, ...stats };
    });
  });
}

/** For the other spellings that the library knows. It refuses a parameter's name, which is no node. */
function findNode(model: Model, name: string) {
  for (const candidate of [name, name.replace(/(\.\d+)+$/, "")]) {
    try {
      return model.nodes[model.indexOf(candidate)];
    } catch {
      // Try the tuple of which it may be a field.
    }
  }
  return undefined;
}

/** A tensor is copied out only when its declared type does not tell its shape. */
function leaves(trace: Trace, name: string, type: TypeInfo | undefined): Pick<Row, "name" | "dtype" | "shape">[] {
  if (type?.fields) return type.fields.flatMap((field, i) => leaves(trace, `${name}.${i}`, field));
  const isStatic = type?.dtype && type.shape?.every((extent) => typeof extent === "number");
  const value = isStatic ? type : trace.get<Value>(name);
  return [Array.isArray(value) ? { name, dtype: null, shape: null } : { name, dtype: value.dtype, shape: value.shape }];
}

/** The names are used if there is one for each tensor, which a value of a data type can prevent. */
export function outputsOf(trace: Trace, ports: { name: string }[]): Output[] {
  return trace.outputs.map((tensor, i, all) => ({
    name: ports.length === all.length ? ports[i].name : `output ${i}`,
    dtype: tensor.dtype,
    shape: tensor.shape,
    head: headOf(tensor),
  }));
}

function headOf(tensor: Tensor): (number | string)[] {
  return [...elementsOf(tensor).subarray(0, headLength)].map((value) => {
    const fits = typeof value === "bigint" ? Number.isSafeInteger(Number(value)) : Number.isFinite(value);
    return fits ? Number(value) : String(value);
  });
}

/** In JSON, a measure of no finite values is null. */
export function rowAsData(row: Row): object {
  return Object.fromEntries(Object.entries(row).map(([key, value]) => [key, Number.isNaN(value) ? null : value]));
}
