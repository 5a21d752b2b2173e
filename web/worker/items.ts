// A model's nodes and parameters, as the page lists them.
import type { Model, PortInfo, TypeInfo } from "relayscope";
import type { Item } from "../protocol.js";

function shortShape({ shape, fields }: TypeInfo): string {
  if (fields) return `tuple of ${fields.length}`;
  return shape ? shape.map((extent) => extent ?? "?").join("×") || "scalar" : "";
}

export function nodeItems(model: Model): Item[] {
  return model.nodes.map((node) => {
    const { name, op, line, aliases, inputs } = node;
    return { name, op, line, aliases, inputs, shape: shortShape(node) };
  });
}

/** For a model that came without text: its nodes, at their lines of its printout. */
export function printedItems(model: Model, printout: string): Item[] {
  const lines = printout.split("\n");
  const lineOf = new Map(lines.map((line, i) => [/^\s*(%\S+) = /.exec(line)?.[1], i + 1]));
  // The result has no number, and is the line before main's closing brace.
  const resultLine = lines.indexOf(
    "}",
    lines.findIndex((line) => line.startsWith("def @main(")),
  );
  const { outputs } = model;
  const resultName = outputs.length === 1 ? outputs[0].name : "output";
  const items = nodeItems(model).map((item) => {
    const isResult = item.name === resultName || item.aliases.includes(resultName);
    return { ...item, line: lineOf.get(item.name) ?? (isResult ? resultLine : null) };
  });
  return items.sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
}

/** Each is put on the line of `text` that declares it with a type, if one does. */
export function parameterItems(names: string[], ports: PortInfo[], text: string): Item[] {
  const shapes = new Map(ports.map((port) => [port.name, shortShape(port)]));
  const lines = new Map<string, number>();
  text.split("\n").forEach((line, i) => {
    for (const [, name] of line.matchAll(/%([^\s%]+): /g)) lines.set(name, i + 1);
  });
  return names.map((name) => ({
    name,
    op: "parameter",
    line: lines.get(name) ?? null,
    aliases: [],
    inputs: [],
    shape: shapes.get(name) ?? "",
  }));
}
