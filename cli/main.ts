#!/usr/bin/env node
// The `relayscope` command: picks a subcommand, and turns whatever it throws into a message and exit status 2.
import { readFileSync } from "node:fs";
import { asksForJson, parseArguments } from "./arguments.js";
import { type Command, CommandError } from "./command.js";
import { helpFor, overview } from "./help.js";
import { printJson, stdout } from "./terminal.js";

/** Only the one that is used is loaded. */
const commands: Record<string, () => Promise<{ command: Command }>> = {
  run: () => import("./commands/run.js"),
  compare: () => import("./commands/compare.js"),
  reduce: () => import("./commands/reduce.js"),
  precision: () => import("./commands/precision.js"),
  reproduce: () => import("./commands/reproduce.js"),
  show: () => import("./commands/show.js"),
  slice: () => import("./commands/slice.js"),
  passes: () => import("./commands/passes.js"),
  lower: () => import("./commands/lower.js"),
  source: () => import("./commands/source.js"),
  open: () => import("./commands/open.js"),
  link: () => import("./commands/link.js"),
  html: () => import("./commands/html.js"),
};

const [name, ...args] = process.argv.slice(2);
let usesJson = [name, ...args].includes("--json");

function printVersion(): void {
  const { version } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  if (usesJson) printJson({ version });
  else stdout.print([version]);
}

async function findCommand(wanted: string): Promise<Command> {
  if (Object.hasOwn(commands, wanted)) return (await commands[wanted]()).command;
  const names = Object.keys(commands).join(", ");
  const hint = wanted.includes(".") ? `try \`relayscope run ${wanted}\`` : `the commands are: ${names}`;
  throw new CommandError(`there is no command "${wanted}"; ${hint}`);
}

async function main(): Promise<void> {
  if (name === "--version" || name === "-v") return printVersion();
  if (name === "help" && args.length > 0) return stdout.print(helpFor(await findCommand(args[0])));
  if (name === undefined || ["help", "--help", "-h"].includes(name)) {
    return stdout.print(overview(await Promise.all(Object.keys(commands).map(findCommand))));
  }
  const command = await findCommand(name);
  if (args.includes("--help") || args.includes("-h")) return stdout.print(helpFor(command));
  usesJson = asksForJson(command, args);
  await command.run(parseArguments(command, args));
}

async function fail(error: unknown): Promise<void> {
  process.exitCode = 2;
  const { errorAsData, reportError } = await import("./diagnostics.js");
  reportError(error);
  if (usesJson && process.stdout.writable) printJson({ error: errorAsData(error) });
}

// A reader such as `head` may close the pipe early.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  usesJson = false;
  if (error.code !== "EPIPE") fail(error);
});
// Not awaited: the chunks that it loads may import this one.
main().catch(fail);
