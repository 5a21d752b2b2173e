// What a subcommand is. Its options are declared once; parsing and help derive from that.

/** A mistake in the command line, or with a file that it names. */
export class CommandError extends Error {
  constructor(
    message: string,
    readonly code: "argument" | "file" | "limit" | "engine" = "argument",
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

export class Arguments {
  constructor(
    readonly operands: string[],
    private readonly values: Map<string, string[]>,
  ) {}

  has(option: string): boolean {
    return this.values.has(option);
  }

  /** The first of these options that is given. */
  anyOf(options: Record<string, Option>): string | undefined {
    return Object.keys(options).find((option) => this.has(option));
  }

  all(option: string): string[] {
    return this.values.get(option) ?? [];
  }

  text<Choice extends string = string>(option: string): Choice | undefined {
    return this.all(option).at(0) as Choice | undefined;
  }

  wholeNumber(option: string): number | undefined {
    const text = this.text(option);
    if (text === undefined) return undefined;
    if (/^\d+$/.test(text) && Number.isSafeInteger(Number(text))) return Number(text);
    throw new CommandError(`--${option} takes a whole number, not "${text}"`);
  }

  /** Finite, and at least 0. */
  number(option: string): number | undefined {
    const text = this.text(option);
    if (text === undefined) return undefined;
    if (/^(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text) && Number.isFinite(Number(text))) return Number(text);
    throw new CommandError(`--${option} takes a number such as 0.01 or 1e-4, not "${text}"`);
  }

  /** The values of a repeated option of the form KEY=VALUE. */
  pairs(option: string, form: string): [string, string][] {
    return this.all(option).map((text) => {
      const [, key, value] = /^(.+)=(.+)$/s.exec(text) ?? [];
      if (key === undefined) throw new CommandError(`--${option} takes ${form}, not "${text}"`);
      return [key, value];
    });
  }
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
