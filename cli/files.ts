// Reading and writing the files that a command line names.
import { randomUUID } from "node:crypto";
import { accessSync, constants, existsSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { getSystemErrorMap } from "node:util";
import { CommandError } from "./command.js";

function explain(action: string, path: string, error: unknown): CommandError {
  const { code, errno, message } = error as NodeJS.ErrnoException;
  const cause = code === "EISDIR" ? "it is a folder" : (getSystemErrorMap().get(errno ?? 0)?.[1] ?? message);
  return new CommandError(`cannot ${action} ${path}: ${cause}`);
}

/** "-" is standard input. */
export async function readBytes(path: string): Promise<Uint8Array> {
  try {
    return await (path === "-" ? buffer(process.stdin) : readFile(path));
  } catch (error) {
    throw explain("read", path, error);
  }
}

/** Fails now, not after a long run, if `path` cannot be written or is one of the files that were read. */
export function checkWritable(path: string, inputs: string[]): void {
  try {
    accessSync(dirname(path), constants.W_OK);
  } catch (error) {
    throw explain("write", path, error);
  }
  if (!existsSync(path)) return;
  if (!statSync(path).isFile()) throw new CommandError(`cannot write ${path}: it is not a regular file`);
  if (inputs.some((input) => existsSync(input) && realpathSync(input) === realpathSync(path))) {
    throw new CommandError(`cannot write ${path}: it is also an input`);
  }
}

/** Renaming a finished file into place leaves either the old contents or the new, whatever happens. */
export function writeWhole(path: string, bytes: Uint8Array): void {
  const target = existsSync(path) ? realpathSync(path) : path;
  const temporary = join(dirname(target), `.relayscope-${randomUUID()}`);
  try {
    writeFileSync(temporary, bytes, { flag: "wx", flush: true });
    renameSync(temporary, target);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw explain("write", path, error);
  }
}
