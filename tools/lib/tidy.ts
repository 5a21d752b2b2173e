// Runs clang-tidy over the C++ with the flags of the WebAssembly build, a file to a core.
import { execFile } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join, relative } from "node:path";
import { promisify } from "node:util";
import { configure } from "./cmake.js";
import { findEmscripten } from "./emscripten.js";
import { linter } from "./linters.js";
import { capture, ToolError } from "./process.js";
import { wasmProject } from "./wasm.js";

const databaseFolder = "build/tidy";

interface CompileCommand {
  file: string;
  command: string;
}

export async function tidy(files: string[]): Promise<void> {
  const queue = await writeDatabase(files);
  const program = await linter("clang-tidy");
  const args = ["--quiet", "-p", databaseFolder, ...(await targetFlags()).map((flag) => `--extra-arg=${flag}`)];
  const failed: string[] = [];
  const work = async () => {
    for (let file = queue.shift(); file; file = queue.shift()) {
      try {
        await promisify(execFile)(program, [...args, file], { maxBuffer: 1 << 26 });
      } catch (error) {
        console.error((error as { stdout?: string }).stdout || (error as Error).message);
        failed.push(file);
      }
    }
  };
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  if (failed.length > 0) throw new ToolError(`clang-tidy objects to ${failed.join(", ")}`);
}

/** Writes one command for each of `files` that the build compiles (core/backend/simd/ has two), and lists those files. */
async function writeDatabase(files: string[]): Promise<string[]> {
  const project = await wasmProject();
  configure(project);
  capture("cmake", [project.folder], { env: project.env ?? {} }); // Looks for new sources.
  const commands: CompileCommand[] = JSON.parse(readFileSync(join(project.folder, "compile_commands.json"), "utf8"));
  const byFile = new Map(commands.map((command) => [relative(".", command.file), withoutPrecompiledHeader(command)]));
  const compiled = files.filter((file) => byFile.has(file));
  mkdirSync(databaseFolder, { recursive: true });
  writeFileSync(
    join(databaseFolder, "compile_commands.json"),
    JSON.stringify(compiled.map((file) => byFile.get(file))),
  );
  return compiled;
}

/** It is for another version of Clang, and would hide a missing include. */
function withoutPrecompiledHeader(entry: CompileCommand): CompileCommand {
  return { ...entry, command: entry.command.replace(/ -Xclang -include(-pch)? -Xclang ("[^"]*"|\S+)/g, "") };
}

/** The flags that em++ adds before it calls Clang, and that Clang's own headers, which clang-tidy may come without. */
async function targetFlags(): Promise<string[]> {
  const { root, env } = await findEmscripten();
  const ask = (option: string) => capture(join(root, "em++"), ["-fwasm-exceptions", option], { env }).trim();
  return [...ask("--cflags").split(/\s+/), `-idirafter${join(ask("-print-resource-dir"), "include")}`];
}
