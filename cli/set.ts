// The argument that replaces a node's value.
import { type Model, readTensor, type Tensor } from "relayscope";
import { type Arguments, CommandError, type Option } from "./command.js";
import { blaming, reportWarning } from "./diagnostics.js";
import { nameOf, readBytes } from "./files.js";
import type { OpenModel } from "./model.js";
import { splitNamedFile } from "./named-files.js";
import { nodeNamed } from "./naming.js";

export const setOption = {
  set: { value: "NAME=FILE", repeats: true, help: "Replace this layer's result; what only it depends on is not run" },
} satisfies Record<string, Option>;

export function filesToSet(args: Arguments): Map<string, string> {
  const files = new Map<string, string>();
  for (const argument of args.all("set")) {
    const { name, file } = splitNamedFile(argument, "set");
    if (name === undefined) throw new CommandError(`--set takes NAME=FILE, not "${argument}"`);
    if (files.has(name)) throw new CommandError(`--set gives ${name} a value twice`);
    files.set(name, file);
  }
  return files;
}

/** `model` is the opened one, or was derived from it. */
export async function readSet(files: Map<string, string>, model: Model, { located }: OpenModel) {
  const set = new Map<string, Tensor>();
  for (const [key, file] of files) {
    const type = await located(() => model.typeOf(key));
    const node = nodeNamed(model, key);
    const keys = node ? [key, ...node.aliases, node.name] : key;
    const bytes = await readBytes(file);
    const onWarning = (warning: string) => reportWarning(`${nameOf(file)}: ${warning}`);
    set.set(key, await blaming(nameOf(file), () => readTensor(bytes, { name: file, key: keys, type, onWarning })));
  }
  return Object.fromEntries(set);
}
