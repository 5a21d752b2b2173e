// Asks the core what kind of file this is.

import { checkInteger, checkOptions, checkString } from "../checks.js";
import { currentEngine } from "../init.js";
import { bytesOf, nameOfSource } from "../sources.js";
import type { BinarySource } from "../types.js";
import { asUtf8, isMarkedUtf16 } from "./decode.js";
import type { FileKind } from "./native.js";

export type { FileKind };

export interface IdentifyOptions {
  /** The file's name, which counts only where the content leaves a doubt. */
  name?: string;
}

/** Whether a file holds a model or tensors, or else why it cannot be used. */
export function identifyFile(source: BinarySource, options?: IdentifyOptions): Promise<FileKind>;
/** From just the start of a file of `size` bytes. Nothing if that does not tell; 64 KiB tell most files. */
export function identifyFile(
  start: BinarySource,
  options: IdentifyOptions & { size: number },
): Promise<FileKind | undefined>;
export async function identifyFile(source: BinarySource, options: IdentifyOptions & { size?: number } = {}) {
  checkOptions(options, ["name", "size"], "identifyFile");
  const [given, engine] = await Promise.all([bytesOf(source, "the file"), currentEngine()]);
  const name = checkString(options.name ?? nameOfSource(source), "name");
  const missing = checkInteger(options.size ?? given.length, given.length, "size") - given.length;
  if (missing > 0 && isMarkedUtf16(given)) return undefined;
  const bytes = asUtf8(given);
  return engine.take(engine.native.identifyFile(bytes, bytes.length + missing, name));
}
