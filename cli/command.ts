// What a subcommand is. Its options are declared once; parsing and help derive from that.
import { parseArgs } from "node:util";

/** A mistake in the command line, or with a file that it names. */
export class CommandError extends Error {}

export interface Option {
  help: string;
  /** What help calls its value. Without one it is a switch. */
  value?: string;
  repeats?: boolean;
}

export interface Command {
  name: string;
  summary: string;
  /** Each operand's name and description. A name in square brackets may be left out. */
  operands: Record<string, string>;
  options: Record<string, Option>;
  examples: [description: string, args: string][];
  run(args: Arguments): Promise<void>;
}

export class Arguments {
  constructor(
    readonly operands: string[],
    private readonly values: Map<string, string[]>,
  ) {}

  has(option: string): boolean {
    return this.values.has(option);
  }

  all(option: string): string[] {
    return this.values.get(option) ?? [];
  }

  text(option: string): string | undefined {
    return this.all(option).at(0);
  }

  wholeNumber(option: string): number | undefined {
    const text = this.text(option);
    if (text === undefined) return undefined;
    if (/^\d+$/.test(text) && Number.isSafeInteger(Number(text))) return Number(text);
    throw new CommandError(`--${option} takes a whole number, not "${text}"`);
  }
}

export function parseArguments(command: Command, args: string[]): Arguments {
  const options = Object.fromEntries(
    Object.entries(command.options).map(([name, { value }]) => [name, { type: value ? "string" : "boolean" } as const]),
  );
  const { tokens, positionals } = parseArgs({ args, options, strict: false, tokens: true });
  const refuse = (problem: string) => new CommandError(`${problem}; see \`relayscope ${command.name} --help\``);

  const values = new Map<string, string[]>();
  for (const { name, rawName, value } of tokens.filter((token) => token.kind === "option")) {
    if (!Object.hasOwn(command.options, name)) throw refuse(`there is no option ${rawName}`);
    const option = command.options[name];
    if (option.value && (!value || value.startsWith("--"))) throw refuse(`${rawName} needs its ${option.value}`);
    if (!option.value && value !== undefined) throw refuse(`${rawName} takes no value`);
    if (!option.repeats && values.has(name)) throw refuse(`${rawName} is given twice`);
    values.set(name, [...(values.get(name) ?? []), value ?? ""]);
  }

  const operands = Object.keys(command.operands);
  const missing = operands.at(positionals.length);
  if (missing && !missing.startsWith("[")) throw refuse(`${missing} is missing`);
  if (positionals.length > operands.length) throw refuse(`"${positionals[operands.length]}" follows no option`);
  return new Arguments(positionals, values);
}

export function overview(commands: Command[]): string[] {
  return [
    "Relayscope runs a Relay or ONNX model exactly as written and shows any tensor in it.",
    "",
    "Usage: relayscope COMMAND [options]",
    "",
    ...definitions(commands.map(({ name, summary }) => [name, summary])),
    "",
    "`relayscope COMMAND --help` gives options and examples; `relayscope --version`, the version.",
  ];
}

export function helpFor({ name, summary, operands, options, examples }: Command): string[] {
  const described = Object.entries(options).map(([option, { value, repeats, help }]): [string, string] => [
    `--${option} ${value ?? ""}`,
    repeats ? `${help} (repeatable)` : help,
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
