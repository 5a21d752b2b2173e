// Errors and warnings as compilers print them: file:line:column, the message, the source line and a caret.
import { RelayScopeError } from "relayscope";
import { decodeText } from "../common/basics.js";
import { CommandError } from "./command.js";
import { displayWidth, type Line, type Style, stderr } from "./terminal.js";

/** Characters shown on each side of the caret. A signature can be a line of many thousands. */
const context = 50;

const waysToGiveValues = "give values with --params FILE and --input NAME=FILE, or generate them with --fill 0";

const waysToRename =
  "--rename KEY=PARAMETER binds a tensor, --rename KEY= leaves it out, and --allow-unused all that match nothing";

/** An error about one file. */
class FileError extends Error {
  constructor(
    readonly path: string,
    override readonly cause: RelayScopeError,
    readonly contents?: Uint8Array,
  ) {
    super(cause.message);
  }
}

/** Runs `body`, blaming the file for the library's errors. Those with a line are the model's, whose `contents` show it. */
export async function blaming<Result>(
  path: string,
  body: () => Result | Promise<Result>,
  contents?: Uint8Array,
): Promise<Result> {
  try {
    return await body();
  } catch (error) {
    throw error instanceof RelayScopeError && (contents || !error.line)
      ? new FileError(error.file ?? path, error, contents)
      : error;
  }
}

/** Those reported so far, for JSON. */
export const warnings: string[] = [];
const reported = new Set<string>();

/** Each is shown once, however many runs give it. */
export function reportWarning(message: string): void {
  if (reported.has(message)) return;
  reported.add(message);
  warnings.push(message);
  stderr.print(labelled("", "warning", "yellow", message));
}

export function reportNote(message: string): void {
  stderr.print(labelled("", "note", "cyan", message));
}

export function errorAsData(error: unknown) {
  const cause = error instanceof FileError ? error.cause : error;
  const file = error instanceof FileError ? error.path : null;
  if (cause instanceof RelayScopeError) {
    return { code: cause.code, message: cause.reason, file, line: cause.line ?? null, column: cause.column ?? null };
  }
  const code = cause instanceof CommandError ? cause.code : "internal";
  return { code, message: cause instanceof Error ? cause.message : String(cause), file, line: null, column: null };
}

export function reportError(error: unknown): void {
  if (!(error instanceof FileError)) {
    const message = error instanceof Error ? error.message : String(error);
    stderr.print([...labelled("relayscope: ", "error", "red", message), ...adviceOn(error)]);
    return;
  }
  const { line, column, reason } = error.cause;
  const place = [error.path, line, column].filter(Boolean).join(":");
  stderr.print([
    ...labelled(`${place}: `, "error", "red", reason),
    ...(line && error.contents ? excerpt(error.contents, line, column ?? 1) : []),
    ...adviceOn(error.cause),
  ]);
}

/** The command's words for the library's options that an error mentions. */
function adviceOn(error: unknown): Line[] {
  if (!(error instanceof RelayScopeError)) return [];
  const { code, reason } = error;
  if (code === "missing-value" && /\bfill\b/.test(reason)) return labelled("", "note", "cyan", waysToGiveValues);
  return code === "binding" && /\b(with|for) rename\b/.test(reason) ? labelled("", "note", "cyan", waysToRename) : [];
}

function labelled(place: string, label: string, style: Style, message: string): Line[] {
  const [first, ...rest] = message.split("\n");
  return [[{ text: place, style: "bold" }, { text: `${label}: `, style }, first], ...rest.map((line) => `  ${line}`)];
}

function excerpt(contents: Uint8Array, line: number, column: number): Line[] {
  const source = decodeText(contents).split(/\r\n|\r|\n/)[line - 1];
  if (source === undefined) return [];
  const characters = [...source.replaceAll("\t", " ")];
  const [start, end] = [Math.max(0, column - 1 - context), column + context];
  const before = (start > 0 ? "..." : "") + characters.slice(start, column - 1).join("");
  const after = characters.slice(column - 1, end).join("") + (end < characters.length ? "..." : "");
  const gutter = (text: string) => ({ text: ` ${text.padStart(`${line}`.length)} | `, style: "dim" as const });
  return [
    [gutter(`${line}`), before + after],
    [gutter(""), " ".repeat(displayWidth(before)), { text: "^", style: "red" }],
  ];
}
