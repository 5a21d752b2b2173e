// Reading and writing the files that a command line names.
import { randomUUID } from "node:crypto";
import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { buffer } from "node:stream/consumers";
import { getSystemErrorMap } from "node:util";
import { CommandError } from "./command.js";

function explain(action: string, path: string, error: unknown): CommandError {
  const { code, errno, message } = error as NodeJS.ErrnoException;
  const cause = code === "EISDIR" ? "it is a folder" : (getSystemErrorMap().get(errno ?? 0)?.[1] ?? message);
  return new CommandError(`cannot ${action} ${path}: ${cause}`, "file");
}

export const nameOf = (path: string): string => (path === "-" ? "<stdin>" : path);

let hasReadStandardInput = false;

/** "-" is standard input. */
export async function readBytes(path: string): Promise<Uint8Array> {
  if (path === "-" && hasReadStandardInput) throw new CommandError("only one file can come from standard input");
  hasReadStandardInput ||= path === "-";
  try {
    return await (path === "-" ? buffer(process.stdin) : readFile(path));
  } catch (error) {
    throw explain("read", path, error);
  }
}

const realPath = (path: string) => (existsSync(path) ? realpathSync(path) : resolve(path));

export const isSamePath = (one: string, other: string): boolean => realPath(one) === realPath(other);

function checkParent(path: string): void {
  try {
    accessSync(dirname(path), constants.W_OK);
  } catch (error) {
    throw explain("write", path, error);
  }
}

const cannotWrite = (path: string, cause: string) => new CommandError(`cannot write ${path}: ${cause}`, "file");

/** Fails now, not after a long run, if `path` cannot be written or is one of the files that were read. */
export function checkWritable(path: string, inputs: string[]): void {
  checkParent(path);
  if (!existsSync(path)) return;
  if (!statSync(path).isFile()) throw cannotWrite(path, "it is not a regular file");
  if (inputs.some((input) => isSamePath(input, path))) throw cannotWrite(path, "it is also an input");
}

export function checkNewFolder(path: string): void {
  checkParent(path);
  if (existsSync(path) && !(statSync(path).isDirectory() && readdirSync(path).length === 0)) {
    throw cannotWrite(path, "it is there already, and is not an empty folder");
  }
}

/** Renaming what is finished into place leaves either the old contents or the new, whatever happens. */
function replace(path: string, create: (temporary: string) => void): void {
  const target = realPath(path);
  const temporary = join(dirname(target), `.relayscope-${randomUUID()}`);
  try {
    create(temporary);
    renameSync(temporary, target);
  } catch (error) {
    if (existsSync(temporary)) rmSync(temporary, { recursive: true });
    throw explain("write", path, error);
  }
}

export function writeWhole(path: string, bytes: Uint8Array): void {
  replace(path, (temporary) => writeFileSync(temporary, bytes, { flag: "wx", flush: true }));
}

export function writeFolder(path: string, files: Record<string, Uint8Array>): void {
  replace(path, (temporary) => {
    mkdirSync(temporary);
    for (const [name, bytes] of Object.entries(files)) writeFileSync(join(temporary, name), bytes, { flush: true });
  });
}
