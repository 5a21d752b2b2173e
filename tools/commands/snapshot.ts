// node tools/bootstrap.mjs snapshot [--force]: records the built package's declarations and flags as promised.
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { incompatibilities } from "../lib/compatibility.js";
import { step, ToolError } from "../lib/process.js";
import { joinDeclarations, readDeclarations, readFlags, snapshotFolder, splitDeclarations } from "../lib/surface.js";
import { buildTypeScript } from "../lib/typescript.js";

const declarationsFile = join(snapshotFolder, "declarations.txt");
const flagsFile = join(snapshotFolder, "flags.txt");

function refuseBreaks(flags: string[]): void {
  const promised = readFileSync(flagsFile, "utf8").trim().split("\n");
  const broken = [
    ...incompatibilities(splitDeclarations(readFileSync(declarationsFile, "utf8")), resolve()),
    ...promised.filter((flag) => !flags.includes(flag)).map((flag) => `no longer true: ${flag}`),
  ];
  if (broken.length > 0) throw new ToolError(["This would break promises; --force does so.", ...broken].join("\n"));
}

export async function main(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options: { force: { type: "boolean" } } });
  await buildTypeScript({ checkTypes: true });
  const flags = readFlags(".");
  if (!values.force) refuseBreaks(flags);
  writeFileSync(declarationsFile, joinDeclarations(readDeclarations(".")));
  writeFileSync(flagsFile, `${flags.join("\n")}\n`);
  step(`Wrote ${declarationsFile} and ${flagsFile}`);
}
