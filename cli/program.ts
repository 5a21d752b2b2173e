// Prints or saves a program, for the subcommands whose result is one.
import type { Model, Tensor } from "relayscope";
import type { Arguments } from "./arguments.js";
import { CommandError, type Option } from "./command.js";
import { blaming, reportNote, warnings } from "./diagnostics.js";
import { checkWritable, isSamePath, writeWhole } from "./files.js";
import { prepareToSave } from "./save.js";
import { printJson, stderr, stdout } from "./terminal.js";
import { counted } from "./words.js";

export const programOptions = {
  out: { value: "FILE", help: "Write the program to a file instead" },
  "out-params": { value: "FILE", help: "Save its bound parameters as .params, .npz or .safetensors" },
} satisfies Record<string, Option>;

/** With "-", as without the option, the program goes to standard output. */
export const outFileOf = (args: Arguments): string | undefined => args.all("out").find((path) => path !== "-");

interface Program {
  model: Model;
  text: string;
  /** Beside the text and the model's ports, in JSON. */
  details?: object;
  /** Further tensors to save, by the option that names their file. */
  tensors?: Record<string, () => Record<string, Tensor>>;
}

/** Every file is checked before the first is written. `paths` are those that were read. */
export async function deliver(args: Arguments, paths: string[], { model, text, details, tensors }: Program) {
  const out = outFileOf(args);
  const targets = out === undefined ? [] : [out];
  if (out !== undefined) checkWritable(out, paths);
  const saves = Object.entries({ "out-params": () => model.params, ...tensors }).flatMap(([option, read]) =>
    args.all(option).map((path) => {
      if (targets.some((other) => isSamePath(other, path))) throw new CommandError(`${path} is to be written twice`);
      targets.push(path);
      const [save, record] = [prepareToSave(path, paths), read()];
      if (Object.keys(record).length === 0) throw new CommandError(`there are no tensors for --${option} to save`);
      return () => blaming(path, () => save(record));
    }),
  );
  for (const save of saves) stderr.print([await save()]);

  const params = Object.keys(model.params);
  if (out !== undefined) {
    writeWhole(out, Buffer.from(text));
    stderr.print([`Saved ${out}`]);
    if (params.length > 0 && !args.has("out-params")) {
      reportNote(`the file lacks the values of ${counted(params.length, "parameter")}; --out-params FILE saves them`);
    }
  }
  if (args.has("json")) printJson({ text, inputs: model.inputs, params, outputs: model.outputs, ...details, warnings });
  else if (out === undefined) stdout.printText(text);
}
