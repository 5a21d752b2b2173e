// What the built package promises its users: its declarations, and its command's flags.
import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { capture } from "./process.js";

/** The text of declaration files, by their paths below dist/lib/ without ".d.ts". */
export type Declarations = Map<string, string>;

export const snapshotFolder = "tests/fixtures/compatibility";

export const resolveImport = (from: string, specifier: string): string =>
  posix.join(posix.dirname(from), specifier.replace(/\.js$/, ""));

/** The files that the entry point for Node reaches, without comments and private members. */
export function readDeclarations(root: string): Declarations {
  const files: Declarations = new Map([["node", ""]]);
  for (const path of files.keys()) {
    const text = readFileSync(join(root, "dist/lib", `${path}.d.ts`), "utf8")
      .replace(/^ *\/\*\*[\s\S]*?\*\/\n/gm, "")
      .replace(/^ *(#private|private .*);\n/gm, "");
    files.set(path, text);
    for (const [, specifier] of text.matchAll(/"(\.\.?\/[^"]+\.js)"/g)) {
      if (!files.has(resolveImport(path, specifier))) files.set(resolveImport(path, specifier), "");
    }
  }
  return files;
}

export function joinDeclarations(files: Declarations): string {
  return [...files.keys()]
    .sort()
    .map((path) => `==== ${path}\n${files.get(path)}`)
    .join("");
}

export function splitDeclarations(text: string): Declarations {
  const parts = text.split(/^==== /m).slice(1);
  return new Map(parts.map((part) => [part.slice(0, part.indexOf("\n")), part.slice(part.indexOf("\n") + 1)]));
}

/** One fact a line, as help gives them: a subcommand's needed operands, its flags, and which of those repeat. */
export function readFlags(root: string): string[] {
  const help = (...args: string[]) => capture(process.execPath, [join(root, "dist/cli/main.js"), ...args, "--help"]);
  return [...help().matchAll(/^ {2}([a-z]+) {2}/gm)].flatMap(([, command]) => {
    const text = help(command);
    const operands = /^Usage: relayscope \w+(.*)$/m.exec(text)?.[1].replace(/\[.*?\]/g, "") ?? "";
    const flags = [...text.matchAll(/^ {2}(--[\w-]+)( \S+)? {2}.*?(\(repeatable\))?$/gm)].flatMap(
      ([, flag, value, repeats]) => [`${flag}${value ? " VALUE" : ""}`, ...(repeats ? [`${flag} repeats`] : [])],
    );
    return [`needs ${operands.match(/\S+/g)?.length ?? 0} operands`, ...flags].map((fact) => `${command} ${fact}`);
  });
}
