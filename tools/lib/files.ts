// Lists the project's own files.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";

/** The files below these folders whose path matches, sorted. */
export function filesBelow(folders: string[], pattern: RegExp): string[] {
  return folders
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: "utf8" }).map((file) => join(folder, file)))
    .filter((path) => pattern.test(path))
    .sort();
}

export function cppFiles(): string[] {
  return filesBelow(["core", "wasm", "tests"], /\.(cpp|h)$/);
}
