// The one kind of error that the library throws.

export type ErrorCode =
  | "syntax"
  | "file"
  | "link"
  | "operator"
  | "attribute"
  | "type"
  | "name"
  | "binding"
  | "missing-value"
  | "evaluation"
  | "limit"
  | "memory"
  | "argument"
  | "disposed"
  | "cancelled"
  | "engine"
  | "internal";

export interface ErrorDetails {
  line?: number;
  column?: number;
  file?: string;
  cause?: unknown;
}

export class RelayScopeError extends Error {
  override readonly name = "RelayScopeError";
  readonly code: ErrorCode;
  /** From 1, in the text as it was given. */
  readonly line: number | undefined;
  readonly column: number | undefined;
  /** Which of several files of tensors it is about. */
  readonly file: string | undefined;
  /** The message without its place. */
  readonly reason: string;

  constructor(code: ErrorCode, reason: string, { line, column, file, cause }: ErrorDetails = {}) {
    const placed = line ? `line ${line}: ${reason}` : reason;
    super(file === undefined ? placed : `${file}: ${placed}`, cause === undefined ? undefined : { cause });
    this.code = code;
    this.reason = reason;
    this.file = file;
    this.line = line || undefined;
    this.column = line ? column || 1 : undefined;
  }
}

/** An error from another realm or thread is no instance of this one's Error. */
export function messageOf(error: unknown): string {
  return String((error as { message?: unknown } | null)?.message ?? error);
}

/** The error, saying what it is about if it is one of ours. */
export function about(subject: string, error: unknown): unknown {
  return error instanceof RelayScopeError
    ? new RelayScopeError(error.code, `${subject}: ${error.reason}`, error)
    : error;
}
