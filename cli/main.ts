#!/usr/bin/env node
// The `relayscope` command: picks a subcommand, and turns whatever it throws into a message and exit status 2.
import { readFileSync } from "node:fs";
import { setFlagsFromString } from "node:v8";
import { type Command, CommandError, helpFor, overview, parseArguments } from "./command.js";
import { htmlCommand } from "./commands/html.js";
import { linkCommand } from "./commands/link.js";
import { openCommand } from "./commands/open.js";
import { runCommand } from "./commands/run.js";
import { reportError } from "./diagnostics.js";
import { stdout } from "./terminal.js";

const commands: Command[] = [runCommand, openCommand, linkCommand, htmlCommand];

function version(): string {
  return JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8")).version;
}

function findCommand(name: string): Command {
  const command = commands.find((candidate) => candidate.name === name);
  if (command) return command;
  const names = commands.map((candidate) => candidate.name).join(", ");
  const hint = name.includes(".") ? `try \`relayscope run ${name}\`` : `the commands are: ${names}`;
  throw new CommandError(`there is no command "${name}"; ${hint}`);
}

async function main([name, ...args]: string[]): Promise<void> {
  if (name === "--version" || name === "-v") return stdout.print([version()]);
  if (name === "help" && args.length > 0) return stdout.print(helpFor(findCommand(args[0])));
  if (name === undefined || ["help", "--help", "-h"].includes(name)) return stdout.print(overview(commands));
  const command = findCommand(name);
  if (args.includes("--help") || args.includes("-h")) return stdout.print(helpFor(command));
  await command.run(parseArguments(command, args));
}

function fail(error: unknown): void {
  reportError(error);
  process.exitCode = 2;
}

// Node 20 keeps the faster builds behind a flag. A library must not set it, but this process is the command's own.
if (process.versions.node.startsWith("20.")) setFlagsFromString("--experimental-wasm-relaxed-simd");

// A reader such as `head` may close the pipe early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => error.code === "EPIPE" || fail(error));
await main(process.argv.slice(2)).catch(fail);
