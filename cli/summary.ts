// What a run gave, as plain data: the command prints it as JSON or as a table.

import type { Dimension, DType, LayerInfo, Model, NodeInfo, Stats, Tensor, Trace, TypeInfo, Value } from "relayscope";
import { elementsOf } from "../common/basics.js";
import { isOwnLayer, keptOutputs, nodeNamed } from "./naming.js";

interface Subject {
  op: string;
  line: number | null;
  aliases: string[];
  /** Neither is given for Relay text, in which a node is its own layer. */
  layer?: string;
  tensor?: string;
}

export interface Row extends Subject, Omit<Stats, "histogram"> {
  name: string;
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

/** A row for each output of a layer that the trace kept, or for each field of one that is a tuple. */
export function layerRows(model: Model, trace: Trace): Row[] {
  return keptOutputs(model, trace).flatMap(({ layer, node, name, tensor }) =>
    measured(trace, name, node, isOwnLayer(node, layer) ? asNode(node) : { ...asLayer(node, layer), tensor }),
  );
}

/** A row for each of `names`. A name stands for its layer, unless it is a node's number or `asNodes` is set. */
export function rowsOf(model: Model, trace: Trace, names: readonly string[], asNodes = false): Row[] {
  return names.flatMap((name) => {
    const named = nodeNamed(model, name);
    // It may be a field of a tuple.
    const node = named ?? nodeNamed(model, name.replace(/(\.\d+)+$/, ""));
    if (!node) return measured(trace, name, undefined, { op: "parameter", line: null, aliases: [] });
    const layer = model.layerOf(name);
    if (!layer || isOwnLayer(node, layer)) return measured(trace, name, named, asNode(node));
    const wantsNode = asNodes || name.startsWith("%");
    return measured(trace, name, named, wantsNode ? { ...asNode(node), layer: layer.name } : asLayer(node, layer));
  });
}

const asNode = ({ op, line, aliases }: NodeInfo): Subject => ({ op, line, aliases });

function asLayer({ line, aliases }: NodeInfo, { name, op }: LayerInfo): Subject {
  return { op, line, aliases: aliases.filter((alias) => !alias.startsWith("%")), layer: name };
}

function measured(trace: Trace, whole: string, type: TypeInfo | undefined, subject: Subject): Row[] {
  return leaves(trace, whole, type).map(({ name, dtype, shape }) => {
    const { histogram: _, ...stats } = trace.stats(name);
    return { name, ...subject, dtype, shape, ...stats };
  });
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
