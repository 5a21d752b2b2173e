// onnxruntime's log tells nodes only by their names, which a file may lack and its optimisers reuse. So each gets a tag.
import { joinBytes } from "../../common/basics.js";

export interface FileNode {
  /** Its name or, if it has none, its first output's. */
  name: string;
  op: string;
  inputs: string[];
  outputs: string[];
  /** Whether it holds graphs, as `If` and `Loop` do. */
  hasBodies: boolean;
}

/** The numbers of the fields in onnx.proto. */
const MODEL_GRAPH = 7;
const GRAPH_NODE = 1;
const NODE = { input: 1, output: 2, name: 3, op: 4, attribute: 5 };
const ATTRIBUTE_GRAPHS = [6, 11];

const WIRE = { varint: 0, fixed64: 1, bytes: 2 };
const TAG = /relayscope~(\d+)~/g;

interface Field {
  number: number;
  whole: Uint8Array;
  body: Uint8Array;
}

/** The library wrote the file, so it is well formed. */
function* fieldsOf(bytes: Uint8Array): Generator<Field> {
  let at = 0;
  const varint = () => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      value += (bytes[at] & 127) * scale;
      if (!(bytes[at++] & 128)) return value;
    }
  };
  while (at < bytes.length) {
    const start = at;
    const key = varint();
    const wire = key % 8;
    if (wire === WIRE.varint) varint();
    const length = wire === WIRE.varint ? 0 : wire === WIRE.bytes ? varint() : wire === WIRE.fixed64 ? 8 : 4;
    at += length;
    yield { number: Math.floor(key / 8), whole: bytes.subarray(start, at), body: bytes.subarray(at - length, at) };
  }
}

const lengthOf = (parts: Uint8Array[]) => parts.reduce((sum, { length }) => sum + length, 0);
const varintOf = (value: number): number[] =>
  value < 128 ? [value] : [(value % 128) + 128, ...varintOf(Math.floor(value / 128))];
const fieldWith = (number: number, parts: Uint8Array[]) => [
  Uint8Array.of(number * 8 + WIRE.bytes, ...varintOf(lengthOf(parts))),
  ...parts,
];

/** The message in pieces, with each field of that number as `change` makes it. */
const rewritten = (message: Uint8Array, number: number, change: (body: Uint8Array) => Uint8Array[]) =>
  [...fieldsOf(message)].flatMap((field) =>
    field.number === number ? fieldWith(number, change(field.body)) : field.whole,
  );

const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

function readNode(bytes: Uint8Array): FileNode {
  const fields = [...fieldsOf(bytes)];
  const bodies = (wanted: number) => fields.filter(({ number }) => number === wanted).map(({ body }) => body);
  const texts = (wanted: number) => bodies(wanted).map((body) => decoder.decode(body));
  const outputs = texts(NODE.output).filter(Boolean);
  return {
    name: texts(NODE.name).at(-1) || outputs[0],
    op: texts(NODE.op)[0],
    inputs: texts(NODE.input).filter(Boolean),
    outputs,
    hasBodies: bodies(NODE.attribute).some((attribute) =>
      [...fieldsOf(attribute)].some(({ number }) => ATTRIBUTE_GRAPHS.includes(number)),
    ),
  };
}

/** The main graph's nodes, and the same model with each named by its index. A name changes nothing that is computed. */
export function tagNodes(model: Uint8Array): { tagged: Uint8Array; nodes: FileNode[] } {
  const nodes: FileNode[] = [];
  const tagNode = (node: Uint8Array) => {
    const tag = new TextEncoder().encode(`relayscope~${nodes.length}~`);
    nodes.push(readNode(node));
    // Of two names, a reader keeps the last.
    return [node, ...fieldWith(NODE.name, [tag])];
  };
  const parts = rewritten(model, MODEL_GRAPH, (graph) => rewritten(graph, GRAPH_NODE, tagNode));
  return { tagged: joinBytes(parts), nodes };
}

/** The indexes of the nodes that a name of onnxruntime's was made from. */
export const tagsIn = (name: string): number[] => [...name.matchAll(TAG)].map(([, index]) => Number(index));

export const withoutTags = (message: string, nodes: FileNode[]): string =>
  message.replace(TAG, (tag, index) => nodes[index]?.name ?? tag);
