// Help, written from the subcommands' declarations.
import { type Command, optionsOf } from "./command.js";

export function overview(commands: Command[]): string[] {
  return [
    "Relayscope runs a Relay or ONNX model exactly as written and shows any tensor in it.",
    "",
    "Usage: relayscope COMMAND [options]",
    "",
    ...definitions(commands.map(({ name, summary }) => [name, summary])),
    "",
    "Examples:",
    "  relayscope run model.onnx --fill 0",
    "  relayscope compare model.onnx tensors.npz --input input=image.npy",
    "",
    "The exit status is 0; 1 when a comparison or a check finds something; 2 for an error.",
    "`relayscope COMMAND --help` gives options and examples; `relayscope --version`, the version.",
  ];
}

export function helpFor(command: Command): string[] {
  const { name, summary, operands, examples } = command;
  const options = Object.entries(optionsOf(command));
  const described = options.map(([option, { value, choices, repeats, help }]): [string, string] => [
    `--${option} ${value ?? ""}`,
    `${help}${choices ? `: ${choices.join(", ")}` : ""}${repeats ? " (repeatable)" : ""}`,
  ]);
  return [
    summary,
    "",
    `Usage: relayscope ${name} ${Object.keys(operands).join(" ")} [options]`,
    "",
    ...definitions([...Object.entries(operands), ...described]),
    "",
    "Examples:",
    ...examples.flatMap(([description, args]) => [`  # ${description}`, `  relayscope ${name} ${args}`]),
  ];
}

function definitions(pairs: [term: string, meaning: string][]): string[] {
  const width = Math.max(...pairs.map(([term]) => term.length));
  return pairs.map(([term, meaning]) => `  ${term.padEnd(width)}  ${meaning}`);
}
