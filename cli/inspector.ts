// Where the inspector's files are, and where it is usually served.
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { CommandError } from "./command.js";

export const usualPort = 8130;

/** The path of one of the built page's files. */
export function inspectorFile(name: string): string {
  const path = fileURLToPath(new URL(`../web/${name}`, import.meta.url));
  if (!existsSync(path))
    throw new CommandError(`the inspector is not built (${path} is missing); run npm run build`, "file");
  return path;
}
