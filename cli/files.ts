// Reading the files that a command line names.
import { existsSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { getSystemErrorMap } from "node:util";
import { describeFolder } from "../common/basics.js";
import { CommandError } from "./command.js";
import { recordUse, useOf } from "./file-uses.js";

/** The system's own words for why a file could not be used. */
export function causeOf(error: unknown, path: string): string {
  const { code, errno, message } = error as NodeJS.ErrnoException;
  return code === "EISDIR" ? describeFolder(path) : (getSystemErrorMap().get(errno ?? 0)?.[1] ?? message);
}

export const nameOf = (path: string): string => (path === "-" ? "<stdin>" : path);

export const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();

let hasReadStandardInput = false;

/** "-" is standard input. A file that is read here can no longer be written. */
export async function readBytes(path: string): Promise<Uint8Array> {
  if (path === "-" && hasReadStandardInput) throw new CommandError("only one file can come from standard input");
  hasReadStandardInput ||= path === "-";
  const cannotRead = (cause: string) => new CommandError(`cannot read ${nameOf(path)}: ${cause}`, "file");
  const place = path === "-" ? 0 : path;
  const use = useOf(place);
  if (use?.kind === "written") throw cannotRead(`it is also ${use.name}`);
  recordUse(place, "read", nameOf(path));
  try {
    return await (path === "-" ? buffer(process.stdin) : readFile(path));
  } catch (error) {
    throw cannotRead(causeOf(error, path));
  }
}
