// All that the command prints goes through here, so that a model's names cannot control the terminal.

const styles = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };
export type Style = keyof typeof styles;

export interface Styled {
  text: string;
  style?: Style;
}

/** Plain text, or pieces of text with their styles. */
export type Line = string | (string | Styled)[];

/** Control characters, and those that reorder the text around them. */
const unprintable = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
const wide =
  /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\p{Emoji_Presentation}\u3000-\u303f\uff01-\uff60]/gu;

/** The escapes are JSON's too, so a line of JSON keeps its meaning. */
function printable(text: string): string {
  return text.replace(unprintable, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** The columns that text takes once printed. */
export function displayWidth(text: string): number {
  return [
    ...printable(text)
      .replace(/\p{Mn}/gu, "")
      .replace(wide, "  "),
  ].length;
}

class Output {
  constructor(private readonly stream: NodeJS.WriteStream) {}

  /** Whether it is a terminal that understands escape sequences. */
  get isInteractive(): boolean {
    return this.stream.isTTY && process.env.TERM !== "dumb";
  }

  get columns(): number {
    return this.stream.columns || 80;
  }

  print(lines: Line[]): void {
    this.stream.write(lines.map((line) => `${this.render(line)}\n`).join(""));
  }

  printText(text: string): void {
    this.print(text.replace(/\n$/, "").split("\n"));
  }

  /** With an empty line between those that have any lines. */
  printSections(sections: Line[][]): void {
    this.print(sections.filter((lines) => lines.length > 0).flatMap((lines, i) => (i > 0 ? ["", ...lines] : lines)));
  }

  /** Replaces the line that the cursor is on. */
  overwrite(line: Line): void {
    this.stream.write(`\r${this.render(line)}\x1b[K`);
  }

  private render(line: Line): string {
    if (typeof line === "string") return printable(line);
    const usesColour = this.isInteractive && !process.env.NO_COLOR;
    const paint = ({ text, style }: Styled) =>
      style && usesColour ? `\x1b[${styles[style]}m${printable(text)}\x1b[0m` : printable(text);
    return line.map((piece) => paint(typeof piece === "string" ? { text: piece } : piece)).join("");
  }
}

export const stdout = new Output(process.stdout);
export const stderr = new Output(process.stderr);

/** NaN and the infinities, which JSON lacks, are strings. */
export function printJson(data: object): void {
  const spell = (_: string, value: unknown) =>
    typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value)) ? String(value) : value;
  stdout.printText(JSON.stringify(data, spell, 2));
}
