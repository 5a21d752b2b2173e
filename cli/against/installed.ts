// Finds the onnxruntime that the user has installed.
import { createRequire } from "node:module";
import { join } from "node:path";
import { CommandError } from "../command.js";

const PACKAGES = ["onnxruntime-node", "onnxruntime-web"];

/** The path of its entry point: that of the working folder's project, or else of the one that holds this command. */
export function findOnnxruntime(wanted: string): string {
  const names = PACKAGES.includes(wanted) ? [wanted] : PACKAGES;
  for (const base of [join(process.cwd(), "package.json"), import.meta.url]) {
    for (const name of names) {
      try {
        return createRequire(base).resolve(name);
      } catch (error) {
        const { code, message } = error as NodeJS.ErrnoException;
        if (code !== "MODULE_NOT_FOUND") throw new CommandError(`cannot load ${name}: ${message}`, "engine");
      }
    }
  }
  const ways = names.map((name) => `\`npm install ${name}\``).join(" or ");
  throw new CommandError(`${wanted} is not installed for Node; run ${ways} in this folder`, "engine");
}
