// Reading the files that a command line names.
import { accessSync, constants, existsSync, statSync } from "node:fs";
import { open, readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { getSystemErrorMap } from "node:util";
import { describeFolder } from "../common/basics.js";
import { CommandError } from "./command.js";
import { recordUse, useOf } from "./file-uses.js";

const tooLarge =
  "it is larger than 2 GiB, which only weights may be, and not for a link, a page or `open`; drop them on the inspector";

/** The system's own words for why a file could not be used. */
export function causeOf(error: unknown, path: string): string {
  const { code, errno, message } = error as NodeJS.ErrnoException;
  if (code === "ERR_FS_FILE_TOO_LARGE") return tooLarge;
  return code === "EISDIR" ? describeFolder(path) : (getSystemErrorMap().get(errno ?? 0)?.[1] ?? message);
}

export const nameOf = (path: string): string => (path === "-" ? "<stdin>" : path);

export const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();

let hasReadStandardInput = false;

/** "-" is standard input. A file that is read here can no longer be written. */
async function reading<T>(path: string, read: () => Promise<T>): Promise<T> {
  if (path === "-" && hasReadStandardInput) throw new CommandError("only one file can come from standard input");
  hasReadStandardInput ||= path === "-";
  const cannotRead = (cause: string) => new CommandError(`cannot read ${nameOf(path)}: ${cause}`, "file");
  const place = path === "-" ? 0 : path;
  const use = useOf(place);
  if (use?.kind === "written") throw cannotRead(`it is also ${use.name}`);
  recordUse(place, "read", nameOf(path));
  try {
    return await read();
  } catch (error) {
    throw cannotRead(causeOf(error, path));
  }
}

export function readBytes(path: string): Promise<Uint8Array> {
  return reading(path, () => (path === "-" ? buffer(process.stdin) : readFile(path)));
}

/** Fewer bytes if the file ends sooner. */
export function readRange(path: string, start: number, end: number): Promise<Uint8Array> {
  return reading(path, async () => {
    const file = await open(path);
    try {
      const bytes = new Uint8Array(Math.max(0, Math.min(end, (await file.stat()).size) - start));
      return bytes.subarray(0, (await file.read(bytes, 0, bytes.length, start)).bytesRead);
    } finally {
      await file.close();
    }
  });
}

/** A regular file is left for the library, which reads it by ranges and so at any size. */
export async function sourceOf(path: string): Promise<Uint8Array | URL> {
  if (path === "-" || !existsSync(path) || !statSync(path).isFile()) return readBytes(path);
  return reading(path, async () => {
    accessSync(path, constants.R_OK);
    return pathToFileURL(path);
  });
}
