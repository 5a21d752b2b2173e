// Reads what TVM's debug executor saves: a graph, and a tensor for each of its nodes.

import { describe, isRecord } from "../checks.js";
import { checkDType } from "../dtypes.js";
import { messageOf } from "../errors.js";
import { decodeText } from "../files/decode.js";
import { GRAPH_FILE } from "../files/endings.js";
import { bytesOf } from "../sources.js";
import { readTensors } from "../tensor-files.js";
import type { Tensor } from "../types.js";
import { damaged, type Files, inFile, namesOf } from "./files.js";
import type { Dump, DumpNode, DumpOutput } from "./types.js";

interface Graph {
  nodes: { name: string; op: string; inputs: string[]; attrs?: { num_outputs?: string } }[];
  heads?: number[][];
  attrs: { shape: [string, number[][]]; dltype: [string, string[]]; storage_id?: [string, number[]] };
}

function soleFile(names: string[], patterns: RegExp[], wanted: string): string {
  const found = patterns.map((pattern) => names.filter((name) => pattern.test(name))).find((list) => list.length > 0);
  if (!found) damaged(`a dump needs ${wanted}, but the files are ${names.slice(0, 6).join(", ") || "none"}`);
  if (found.length > 1)
    damaged(`there are several dumps here (${found.slice(0, 4).join(", ")}); give the files of one`);
  return found[0];
}

function parseGraph(bytes: Uint8Array): Graph {
  let graph: Graph;
  try {
    graph = JSON.parse(decodeText(bytes));
  } catch (cause) {
    return damaged(`it is not JSON: ${messageOf(cause)}`);
  }
  const isNode = (node: unknown) =>
    isRecord(node) && typeof node.name === "string" && typeof node.op === "string" && Array.isArray(node.inputs);
  if (
    !Array.isArray(graph?.nodes) ||
    !graph.nodes.every(isNode) ||
    ![graph.attrs?.shape, graph.attrs?.dltype].every((list) => Array.isArray(list?.[1]))
  )
    damaged(
      "it is not a debug executor's graph, which has nodes with names and inputs, and their shapes and dtypes in attrs",
    );
  if (graph.nodes.some((node) => node.inputs.some((input) => typeof input !== "string")))
    damaged("it is the graph that relay.build gives; the debug executor writes its own, _tvmdbg_graph_dump.json");
  return graph;
}

function nodesOf({ nodes, heads, attrs }: Graph): DumpNode[] {
  const keyOf = (head: number[]) => [head?.[0], head?.[1] ?? 0].filter(Number.isInteger).join(":");
  const places = new Map(Array.isArray(heads) ? heads.map((head, place) => [keyOf(head), place]) : []);
  let entry = 0;
  return nodes.map(({ name, op, inputs, attrs: own }, index) => {
    const stated = own?.num_outputs ?? 1;
    const count = typeof stated === "object" ? Number.NaN : Number(stated);
    if (!Number.isInteger(count) || count < 1 || entry + count > attrs.shape[1].length)
      damaged(`it has no shape for ${describe(name)}`);
    // Before 0.12 a node's own shape and dtype are wrong after a node with several outputs.
    const outputs = Array.from({ length: count }, (_, output): DumpOutput => {
      const shape = attrs.shape[1][entry];
      if (!Array.isArray(shape) || !shape.every((extent) => Number.isInteger(extent) && extent >= 0))
        damaged(`it has no shape for ${describe(name)}`);
      const dtype = attrs.dltype[1][entry++];
      const place = places.get(`${index}:${output}`);
      return {
        key: `${name}____topo-index:${index}____output-num:${output}`,
        dtype: checkDType(dtype === "uint1" ? "bool" : dtype),
        shape,
        tensor: null,
        ...(place === undefined ? {} : { place }),
      };
    });
    return {
      name,
      function: op === "param" || op === "null" ? null : op,
      inputs,
      outputs,
      isOutput: outputs.some(({ place }) => place !== undefined),
    };
  });
}

/** The keys of TVM 0.8 and earlier, by node name and output, in the order in which they were saved. */
function groupOldKeys(keys: string[]): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  const parsed = keys.flatMap((key) => {
    const parts = /^(.*)____(\d+)$/s.exec(key) ?? /^(.*)_(\d+)__([\d.]+(?:e[-+]?\d+)?)$/s.exec(key);
    return parts ? [{ key, group: `${parts[2]} ${parts[1]}`, seconds: Number(parts[3] ?? 0) }] : [];
  });
  for (const { key, group } of parsed.sort((left, right) => left.seconds - right.seconds)) {
    if (groups.has(group)) groups.get(group)?.push(key);
    else groups.set(group, [key]);
  }
  return groups;
}

function attachTensors(nodes: DumpNode[], tensors: Record<string, Tensor>): void {
  const oldKeys = groupOldKeys(Object.keys(tensors));
  // Of the nodes that share a key, the last was saved last.
  for (const node of [...nodes].reverse()) {
    for (const [index, output] of node.outputs.entries()) {
      const group = oldKeys.get(`${index} ${node.name}`);
      if (!group && !Object.hasOwn(tensors, output.key))
        damaged(`it has no tensor for ${describe(node.name)}, so it is not from the same run as the graph`);
      const key = group ? group.pop() : output.key;
      if (key === undefined) continue;
      const tensor = tensors[key];
      if (String(tensor.shape) !== String(output.shape))
        damaged(
          `${describe(key)} has the shape (${tensor.shape.join(", ")}), but the graph says (${output.shape.join(", ")})`,
        );
      Object.assign(output, { key, tensor });
    }
  }
}

function beginAlike(left: Tensor, right: Tensor): boolean {
  const [shorter, longer] = [left, right]
    .map(({ data }) => new Uint8Array(data.buffer, data.byteOffset, data.byteLength))
    .sort((a, b) => a.length - b.length);
  return shorter.every((byte, index) => byte === longer[index]);
}

/** TVM 0.6 and 0.7 save after the whole run, when a buffer that was used again holds a later node's values. */
function dropOverwritten(nodes: DumpNode[], storage: number[]): void {
  const outputs = nodes.flatMap((node) =>
    node.outputs.map((output) => ({ output, writes: !node.function?.endsWith("nop") })),
  );
  const lastWritten = new Map<number, Tensor>();
  const overwritten = [];
  for (const [entry, { output, writes }] of [...outputs.entries()].reverse()) {
    const later = lastWritten.get(storage[entry]);
    if (!output.tensor) continue;
    // Two results can be equal by chance, but a buffer that is read late gives the last one's bytes every time.
    if (later && !beginAlike(later, output.tensor)) return;
    if (later) overwritten.push(output);
    else if (writes) lastWritten.set(storage[entry], output.tensor);
  }
  for (const output of overwritten) output.tensor = null;
}

/** The two that make a dump, whatever lies beside them. */
export function dumpFiles(files: Files): [graph: string, tensors: string] {
  const names = namesOf(files);
  return [
    soleFile(names, [GRAPH_FILE, /^(?!.*execution_trace).*\.json$/i], "_tvmdbg_graph_dump.json"),
    soleFile(names, [/output_tensors[^/\\]*\.params$/i, /\.params$/i], "output_tensors.params"),
  ];
}

/** From a record of file name to source, which holds `_tvmdbg_graph_dump.json` and `output_tensors.params`. */
export async function readDump(files: Files): Promise<Dump> {
  const [graphFile, tensorFile] = dumpFiles(files);
  const graph = await inFile(graphFile, async () => parseGraph(await bytesOf(files[graphFile], "it")));
  const nodes = await inFile(graphFile, () => nodesOf(graph));
  await inFile(tensorFile, async () => attachTensors(nodes, await readTensors(files[tensorFile])));
  const storage = graph.attrs.storage_id?.[1];
  const isSavedLate = nodes.some(({ outputs }) => !outputs[0].key.includes("____"));
  if (isSavedLate && Array.isArray(storage)) dropOverwritten(nodes, storage);
  return { kind: "dump", nodes };
}
