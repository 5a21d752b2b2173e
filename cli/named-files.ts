// Arguments of the form NAME=FILE, in which both may hold "=".
import { existsSync } from "node:fs";
import { CommandError } from "./command.js";

export interface NamedFile {
  name: string | undefined;
  file: string;
}

export interface GivenInput extends NamedFile {
  bytes: Uint8Array;
}

/** What exists decides, so that runs/lr=0.1/x.npy is a path. Where both readings exist, a leading ./ makes it one. */
export function splitNamedFile(argument: string, option: string): NamedFile {
  const readings = [...argument.matchAll(/(?<=.)=(?=.)/gs)].map(({ index }) => ({
    name: argument.slice(0, index),
    file: argument.slice(index + 1),
  }));
  const named = readings.find(({ file }) => file === "-" || existsSync(file));
  const isPath = existsSync(argument) && (!named || /^\.\.?[/\\]/.test(argument));
  if (isPath || !argument.includes("=")) return { name: undefined, file: argument };
  if (readings.length === 0) throw new CommandError(`--${option} takes NAME=FILE, not "${argument}"`);
  return named ?? readings[0];
}
