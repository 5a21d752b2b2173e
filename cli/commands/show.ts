// relayscope show: prints a model as Relay text, or lists its layers or nodes.
import type { Model, NodeInfo, PortInfo } from "relayscope";
import { type Arguments, type Command, CommandError } from "../command.js";
import { reportNote, warnings } from "../diagnostics.js";
import { modelOperand, modelOptions, openModel } from "../model.js";
import { isOwnLayer, layerOutputs } from "../naming.js";
import { modelOutOptions, outFileOf, prepareToDeliver } from "../program.js";
import { stagedModel, stageOptions } from "../stages.js";
import { table } from "../table.js";
import { type Line, printJson, type Styled, stdout } from "../terminal.js";
import { counted, typeText } from "../words.js";

const tableOptions = {
  layers: { help: "Print a table of the inputs, outputs and layers instead" },
  nodes: { help: "Print such a table of the Relay nodes" },
};

export const command: Command = {
  name: "show",
  summary: "Print a model as Relay text with its types, write it as ONNX, or list its inputs and layers",
  operands: modelOperand,
  options: {
    ...modelOptions,
    ...stageOptions,
    ...tableOptions,
    "no-types": { help: "Leave out the type at the end of each line" },
    metadata: { help: "Print the table of constants too, as --out always does" },
    ...modelOutOptions,
  },
  examples: [
    ["What an ONNX model takes, and what its layers are called", "model.onnx --layers"],
    ["From ONNX to Relay", "model.onnx --out model.relay --out-params model.params"],
    ["From Relay to ONNX", "model.relay --params model.params --out converted.onnx"],
    ["After fusion", "model.relay --params model.params --stage FuseOps"],
  ],
  run,
};

const columns = ["name", "operator", "type", "reads"].map((title) => ({ title }));
const layerColumns = [...columns, { title: "outputs", optional: true }];
const nodeColumns = [...columns, { title: "layer", optional: true }, { title: "source name", optional: true }];

const typeOf = (node: NodeInfo) => (node.dtype || node.fields ? typeText(node) : node.type);

function cellsOf(
  { name, op, inputs }: Pick<NodeInfo, "name" | "op" | "inputs">,
  type: string,
  ...notes: string[]
): Styled[] {
  return [
    { text: name, style: "cyan" },
    { text: op },
    { text: type, style: "dim" },
    { text: inputs.join(", ") },
    ...notes.map((text): Styled => ({ text, style: "dim" })),
  ];
}

function layerTable(model: Model): Line[] {
  const types = new Map(model.layers.map((layer): [object, string[]] => [layer, []]));
  for (const { layer, node } of layerOutputs(model)) types.get(layer)?.push(typeOf(node));
  const rows = model.layers.map((layer) => {
    const outputs = layer.outputs.join(", ");
    return cellsOf(layer, types.get(layer)?.join(", ") ?? "", outputs === layer.name ? "" : outputs);
  });
  return table(layerColumns, rows);
}

function nodeTable(model: Model): Line[] {
  const rows = model.nodes.map((node) => {
    const layer = model.layerOf(node.index);
    return cellsOf(node, typeOf(node), !layer || isOwnLayer(node, layer) ? "" : layer.name, node.aliases[0] ?? "");
  });
  return table(nodeColumns, rows);
}

function listing(model: Model, asNodes: boolean): Line[] {
  const port =
    (label: string) =>
    (info: PortInfo): Line => [label, { text: info.name, style: "cyan" }, `: ${typeText(info)}`];
  const count = asNodes ? counted(model.nodes.length, "node") : counted(model.layers.length, "layer");
  return [
    ...model.inputs.map(port("input  ")),
    ...model.outputs.map(port("output ")),
    "",
    ...(asNodes ? nodeTable(model) : layerTable(model)),
    "",
    `${count}, ${counted(Object.keys(model.params).length, "bound parameter")}`,
  ];
}

async function run(args: Arguments): Promise<void> {
  const listed = args.anyOf(tableOptions);
  const clash = listed && args.anyOf(modelOutOptions);
  if (clash) throw new CommandError(`--${clash} is for the program, which --${listed} does not print`);
  const opened = await openModel(args);
  const deliver = prepareToDeliver(args, "Relay text");
  const model = await stagedModel(opened, args);
  if (listed && !args.has("json")) return stdout.print(listing(model, args.has("nodes")));
  if (listed && !args.has("nodes")) {
    const { inputs, outputs } = model;
    const layers = model.layers.map(({ nodes, result, ...layer }) => layer);
    return printJson({ inputs, params: Object.keys(model.params), outputs, layers, warnings });
  }
  const metadata = args.has("metadata") || outFileOf(args) !== undefined;
  let lacksConstants = false;
  const text = async () => {
    const printed = await opened.located(() => model.toText({ types: !args.has("no-types"), metadata }));
    lacksConstants = !metadata && printed.includes("meta[relay.Constant]");
    return printed;
  };
  await deliver({ model, text, details: args.has("json") ? { layers: model.layers, nodes: model.nodes } : {} });
  if (lacksConstants) reportNote("constants are left out; --metadata prints them");
}
