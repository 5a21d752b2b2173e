// What a subcommand is. Its options are declared once; parsing and help derive from that.
import type { Arguments } from "./arguments.js";

/** A mistake in the command line, or with a file that it names. */
export class CommandError extends Error {
  constructor(
    message: string,
    readonly code: "argument" | "file" | "limit" = "argument",
  ) {
    super(message);
  }
}

export interface Option {
  help: string;
  /** What help calls its value. Without one it is a switch. */
  value?: string;
  /** The only values that it takes. */
  choices?: readonly string[];
  repeats?: boolean;
  /** Another spelling. */
  alias?: string;
}

export interface Command {
  name: string;
  summary: string;
  /** Each operand's name and description. One in square brackets may be left out, and one with "..." repeated. */
  operands: Record<string, string>;
  options: Record<string, Option>;
  examples: [description: string, args: string][];
  run(args: Arguments): Promise<void>;
}

export function optionsOf(command: Command): Record<string, Option> {
  return { ...command.options, json: { help: "Print JSON, for errors too" } };
}

/** Sets exit status 1: the command worked, and what it checked is not well. */
export function signalFinding(): void {
  process.exitCode = 1;
}
