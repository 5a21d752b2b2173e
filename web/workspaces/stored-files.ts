// The contents of workspaces' files, each stored once under its hash: small ones in the database, and large ones in the
// origin's private file system.
import type { Database } from "./database.js";
import { exclusively } from "./tabs.js";

const largestInDatabase = 32 * 2 ** 20;

/** A page can write private files only from Safari 26 on. */
const hasPrivateFiles = () => "createWritable" in (globalThis.FileSystemFileHandle?.prototype ?? {});

const isPrivateFile = (size: number) => size > largestInDatabase && hasPrivateFiles();

async function privateFolder(create = false): Promise<FileSystemDirectoryHandle> {
  return (await navigator.storage.getDirectory()).getDirectoryHandle("relayscope", { create });
}

/** A write that was cut short leaves an empty file. */
async function readPrivateFile(hash: string, size: number): Promise<Blob | undefined> {
  const read = async () => (await (await privateFolder()).getFileHandle(hash)).getFile();
  const file = await read().catch(() => undefined);
  return file?.size === size ? file : undefined;
}

export async function readStoredFile(database: Database, hash: string, size: number): Promise<Blob | undefined> {
  const bytes = await database.get("files", hash);
  return bytes ? new Blob([bytes]) : isPrivateFile(size) ? readPrivateFile(hash, size) : undefined;
}

/** A stored step must name it first, or it may be swept away. */
export function storeFile(database: Database, hash: string, contents: Blob): Promise<void> {
  return exclusively("files", async () => {
    if (await database.getKey("files", hash)) return;
    if (!isPrivateFile(contents.size)) await database.put("files", await contents.arrayBuffer(), hash);
    else if (!(await readPrivateFile(hash, contents.size))) {
      const file = await (await privateFolder(true)).getFileHandle(hash, { create: true });
      await contents.stream().pipeTo(await file.createWritable());
    }
  });
}

/** Deletes the files that no step of any workspace names, and one that was found `damaged`. */
export function sweepFiles(database: Database, damaged?: string): Promise<void> {
  const isUnwanted = async (hash: string) =>
    hash === damaged || !(await database.getKeyFromIndex("steps", "files", hash));
  return exclusively("files", async () => {
    for (const hash of await database.getAllKeys("files")) {
      if (await isUnwanted(hash)) await database.delete("files", hash);
    }
    const folder = await privateFolder().catch(() => undefined);
    for await (const hash of folder?.keys() ?? []) {
      if (await isUnwanted(hash)) await folder?.removeEntry(hash);
    }
  });
}
