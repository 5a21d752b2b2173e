// Errors as the page is told of them.
import { RelayScopeError } from "relayscope";
import type { Problem } from "../protocol.js";

export function problemOf(error: unknown): Problem {
  if (error instanceof RelayScopeError) return { message: error.reason, line: error.line, column: error.column };
  return { message: error instanceof Error ? error.message : String(error) };
}

/** After a trap, the WebAssembly memory cannot be trusted. */
export const isFatal = (error: unknown): boolean =>
  typeof WebAssembly === "object" && error instanceof WebAssembly.RuntimeError;
