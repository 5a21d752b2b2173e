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

/** For a model without text: a listing of its nodes under their own names, and items whose lines are the listing's. */
export function listedItems(model: Model, fileName: string): { items: Item[]; listing: string } {
  const heading = `// ${fileName} as Relay operators, without their attributes and literals`;
  const items = nodeItems(model).map((item, i) => ({ ...item, line: i + 2 }));
  const lines = [heading, ...items.map(({ name, op, inputs }) => `${name} = ${op}(${inputs.join(", ")})`)];
  return { items, listing: lines.map((line) => line.replace(/[\r\n]/g, " ")).join("\n") };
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
