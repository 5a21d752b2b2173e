// Reads a command line by its subcommand's declaration.
import { parseArgs } from "node:util";
import { Arguments, type Command, CommandError, optionsOf } from "./command.js";

function tokenize(command: Command, args: string[]) {
  const spellings = new Map(
    Object.entries(optionsOf(command)).flatMap(([name, option]) =>
      [name, option.alias ?? name].map((spelling) => [spelling, { name, ...option }] as const),
    ),
  );
  const options = Object.fromEntries(
    [...spellings].map(([spelling, { value }]) => [spelling, { type: value ? "string" : "boolean" } as const]),
  );
  const { tokens, positionals } = parseArgs({ args, options, strict: false, tokens: true });
  return { spellings, positionals, given: tokens.filter((token) => token.kind === "option") };
}

export function asksForJson(command: Command, args: string[]): boolean {
  return tokenize(command, args).given.some(({ name }) => name === "json");
}

export function parseArguments(command: Command, args: string[]): Arguments {
  const { spellings, positionals, given } = tokenize(command, args);
  const refuse = (problem: string) => new CommandError(`${problem}; see \`relayscope ${command.name} --help\``);

  const values = new Map<string, string[]>();
  for (const { name: spelling, rawName, value = "", inlineValue } of given) {
    const option = spellings.get(spelling);
    if (!option) throw refuse(`there is no option ${rawName}`);
    const { name, choices } = option;
    if (option.value && (!value || value.startsWith("--"))) throw refuse(`${rawName} needs its ${option.value}`);
    if (!option.value && inlineValue) throw refuse(`${rawName} takes no value`);
    if (choices && !choices.includes(value)) throw refuse(`${rawName} takes ${choices.join(", ")}, not "${value}"`);
    if (!option.repeats && values.has(name)) throw refuse(`${rawName} is given twice`);
    values.set(name, [...(values.get(name) ?? []), value]);
  }

  const operands = Object.keys(command.operands);
  const missing = operands.at(positionals.length);
  if (missing && !missing.startsWith("[")) throw refuse(`${missing} is missing`);
  if (positionals.length > operands.length && !operands.at(-1)?.includes("...")) {
    throw refuse(`"${positionals[operands.length]}" follows no option`);
  }
  return new Arguments(positionals, values);
}
