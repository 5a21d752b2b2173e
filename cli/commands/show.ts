// relayscope show: prints a model as Relay text, or lists its nodes.
import type { Model, PortInfo } from "relayscope";
import { type Arguments, type Command, CommandError } from "../command.js";
import { reportNote } from "../diagnostics.js";
import { modelOperand, modelOptions, openModel } from "../model.js";
import { outFileOf, prepareToDeliver, programOptions } from "../program.js";
import { stagedModel, stageOptions } from "../stages.js";
import { table } from "../table.js";
import { type Line, stdout } from "../terminal.js";
import { counted, typeText } from "../words.js";

export const command: Command = {
  name: "show",
  summary: "Print a model as Relay text with its types, or list its inputs and nodes",
  operands: modelOperand,
  options: {
    ...modelOptions,
    ...stageOptions,
    nodes: { help: "Print a table of the inputs, nodes and outputs instead" },
    "no-types": { help: "Leave out the type at the end of each line" },
    metadata: { help: "Print the table of constants too, as --out always does" },
    ...programOptions,
  },
  examples: [
    ["What an ONNX model takes, and what its nodes are called", "model.onnx --nodes"],
    ["From ONNX to Relay", "model.onnx --out model.relay --out-params model.params"],
    ["After fusion", "model.relay --params model.params --stage FuseOps"],
  ],
  run,
};

const columns = [
  { title: "name" },
  { title: "operator" },
  { title: "type" },
  { title: "reads" },
  { title: "source name", optional: true },
];

function listing({ inputs, nodes, outputs, params }: Model): Line[] {
  const port =
    (label: string) =>
    (info: PortInfo): Line => [label, { text: info.name, style: "cyan" }, `: ${typeText(info)}`];
  const rows = nodes.map((node) => [
    { text: node.name, style: "cyan" as const },
    { text: node.op },
    { text: node.dtype || node.fields ? typeText(node) : node.type, style: "dim" as const },
    { text: node.inputs.join(", ") },
    { text: node.aliases[0] ?? "", style: "dim" as const },
  ]);
  return [
    ...inputs.map(port("input  ")),
    ...outputs.map(port("output ")),
    "",
    ...table(columns, rows),
    "",
    `${counted(nodes.length, "node")}, ${counted(Object.keys(params).length, "bound parameter")}`,
  ];
}

async function run(args: Arguments): Promise<void> {
  const clash = args.has("nodes") && args.anyOf(programOptions);
  if (clash) throw new CommandError(`--${clash} is for the program, which --nodes does not print`);
  const opened = await openModel(args);
  const deliver = prepareToDeliver(args, "Relay text");
  const model = await stagedModel(opened, args);
  if (args.has("nodes") && !args.has("json")) return stdout.print(listing(model));
  const metadata = args.has("metadata") || outFileOf(args) !== undefined;
  const text = await opened.located(() => model.toText({ types: !args.has("no-types"), metadata }));
  await deliver({ model, text, details: args.has("json") ? { nodes: model.nodes } : {} });
  if (!metadata && text.includes("meta[relay.Constant]")) reportNote("constants are left out; --metadata prints them");
}
