// What the readers of a set of files share.

import { entriesOf } from "../checks.js";
import { about, RelayScopeError } from "../errors.js";
import type { BinarySource } from "../types.js";

/** By name or path. */
export type Files = Readonly<Record<string, BinarySource>>;

/** Without what macOS leaves beside files that it copies or zips. */
export function namesOf(files: Files): string[] {
  const names = entriesOf(files ?? null, "the files").map(([name]) => name);
  return names.filter((name) => !/(^|[/\\])(\._|__MACOSX[/\\]|\.DS_Store$)/.test(name));
}

export function damaged(reason: string): never {
  throw new RelayScopeError("file", reason);
}

export async function inFile<T>(name: string, read: () => Promise<T> | T): Promise<T> {
  try {
    return await read();
  } catch (error) {
    throw about(name, error);
  }
}
