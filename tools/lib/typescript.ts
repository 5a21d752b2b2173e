// Compiles the library to dist/lib/ and the command to dist/cli/.
import { chmodSync, existsSync } from "node:fs";
import { remove } from "./cache.js";
import { packageProgram, run, step } from "./process.js";

export function buildTypeScript({ checkTypes }: { checkTypes: boolean }): void {
  if (!existsSync("wasm/api")) return;
  step("Compiling TypeScript");
  const compile = (name: string) => {
    remove(`dist/${name}`);
    run(packageProgram("tsc"), ["--project", `tsconfig.${name}.json`, ...(checkTypes ? [] : ["--noCheck"])]);
  };
  compile("lib");
  if (!existsSync("cli")) return;
  compile("cli");
  chmodSync("dist/cli/main.js", 0o755);
}
