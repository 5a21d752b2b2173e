// The files in a drop, with those in its folders under their paths.
import { type Arrival, arrivalOf } from "../logic/files.js";

async function arrivalsUnder(entry: FileSystemEntry): Promise<Arrival[]> {
  if (entry.isFile) {
    const contents = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [{ name: entry.fullPath.slice(1), contents }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Arrival[] = [];
  // A reader gives a hundred entries at a time.
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (entries.length === 0) return found.sort((a, b) => a.name.localeCompare(b.name));
    for (const inner of entries) found.push(...(await arrivalsUnder(inner)));
  }
}

/** It must be called during the event, after which the browser empties the transfer. */
export async function arrivalsIn({ items, files }: DataTransfer): Promise<Arrival[]> {
  const entries = [...items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some(({ isDirectory }) => isDirectory)) return [...files].map(arrivalOf);
  return (await Promise.all(entries.map(arrivalsUnder))).flat();
}
