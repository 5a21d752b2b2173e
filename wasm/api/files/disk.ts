// Files on disk, in Node.

import { channel } from "node:diagnostics_channel";
import { type BigIntStats, closeSync, fstatSync, openSync, readSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { messageOf, RelayScopeError } from "../errors.js";
import { describeFolder } from "./folders.js";
import { type NativeFile, RangedFile } from "./ranged.js";

const READ_FAILURES: Readonly<Record<string, string>> = {
  ENOENT: "there is no such file",
  EACCES: "permission is denied",
  ERR_FS_FILE_TOO_LARGE: "it is larger than 2 GiB",
};

/** Tells the command of each file that is read, so that it never writes over one. */
const reads = channel("relayscope:read");

async function reading<T>(path: string | URL, read: () => Promise<T>): Promise<T> {
  reads.publish(path);
  try {
    return await read();
  } catch (cause) {
    const { code = "" } = cause as NodeJS.ErrnoException;
    const reason = code === "EISDIR" ? describeFolder(path) : (READ_FAILURES[code] ?? messageOf(cause));
    throw new RelayScopeError("file", `cannot read ${path}: ${reason}`, { cause });
  }
}

/** An open descriptor outlives the file's name, so a file that is deleted or replaced still gives its old bytes. */
class DiskFile extends RangedFile {
  constructor(
    name: string,
    private readonly descriptor: number,
    private readonly opened: BigIntStats,
  ) {
    super(name, Number(opened.size));
  }

  protected fill(offset: number, target: Uint8Array): void {
    let done = 0;
    for (let count = -1; done < target.length && count !== 0; done += count)
      count = readSync(this.descriptor, target, done, target.length - done, offset + done);
    // Afterwards, so that a write during the read shows too.
    if (done < target.length || this.#hasChanged())
      throw new Error("it has changed since it was opened; load the model again");
  }

  protected override close(): void {
    closeSync(this.descriptor);
  }

  /** A writer can set the time of modification back, but not the time of change, which losing a name also moves. */
  #hasChanged(): boolean {
    const { size, mtimeNs, ctimeNs, nlink } = fstatSync(this.descriptor, { bigint: true });
    const { opened } = this;
    return size !== opened.size || mtimeNs !== opened.mtimeNs || (ctimeNs !== opened.ctimeNs && nlink === opened.nlink);
  }
}

export const readPath = (path: string | URL): Promise<Uint8Array> => reading(path, () => readFile(path));

/** A pipe has no ranges, and is read whole. */
export function openPath(path: string | URL): Promise<NativeFile> {
  return reading<NativeFile>(path, async () => {
    if (!(await stat(path)).isFile()) return readFile(path);
    const descriptor = openSync(path, "r");
    return new DiskFile(String(path), descriptor, fstatSync(descriptor, { bigint: true }));
  });
}
