// Prints or saves a program, for the subcommands whose result is one.
import { type Model, onnxFilesOf, type Tensor } from "relayscope";
import { bytesOfTypes } from "../common/basics.js";
import { type Arguments, CommandError, type Option } from "./command.js";
import { reportNote, warnings } from "./diagnostics.js";
import type { Contents } from "./endings.js";
import { externalDataOption, namesOnnx, OnnxOutput } from "./onnx-output.js";
import { TensorSaver } from "./save.js";
import { printJson, stderr, stdout } from "./terminal.js";
import { counted } from "./words.js";
import { Output, writeTogether } from "./writing.js";

export const programOptions = {
  out: { value: "FILE", help: "Write the program to a file instead" },
  "out-params": { value: "FILE", help: "Save its bound parameters as .params, .npz or .safetensors" },
} satisfies Record<string, Option>;

/** For the subcommands whose result is a model, which may be written as ONNX too. */
export const modelOutOptions = {
  ...programOptions,
  out: { value: "FILE", help: "Write the program to a file instead, as ONNX if it ends in .onnx" },
  ...externalDataOption,
} satisfies Record<string, Option>;

/** With "-", as without the option, the program goes to standard output. */
export const outFileOf = (args: Arguments): string | undefined => args.all("out").find((path) => path !== "-");

/** A model's tensors, by the option that names their file. */
type TensorOptions = Record<string, (model: Model) => Record<string, Tensor>>;

interface Program {
  model: Model;
  /** It is not asked for if ONNX is written, unless JSON is wanted too. */
  text(): Promise<string> | string;
  /** Beside the text and the model's ports, in JSON. */
  details?: object;
}

/** The size is checked first, since reading them all would take as much memory. */
function paramsToSave(model: Model): Record<string, Tensor> {
  const size = bytesOfTypes(model.parameters.filter(({ bound }) => bound));
  if (size < 2 ** 31) return model.params;
  throw new CommandError(`the parameters take ${size} bytes, beyond the limit of 2 GiB for --out-params`, "limit");
}

/** Checks every file now, and gives the function that prints or saves the program. */
export function prepareToDeliver(args: Arguments, contents: Contents, tensorOptions: TensorOptions = {}) {
  const all: TensorOptions = { "out-params": paramsToSave, ...tensorOptions };
  const savers = Object.entries(all).flatMap(([option, read]) =>
    args.all(option).map((file) => ({ option, read, saver: new TensorSaver(file) })),
  );
  const path = outFileOf(args);
  const onnx = contents === "Relay text" && namesOnnx(path) ? new OnnxOutput(path) : undefined;
  const out = path === undefined || onnx ? undefined : new Output(path, contents);
  const externalData = args.has("external-data") || undefined;
  if (externalData && !onnx) throw new CommandError("--external-data needs an --out that ends in .onnx");

  return async ({ model, details, ...program }: Program): Promise<void> => {
    const text = onnx && !args.has("json") ? "" : await program.text();
    const files: { output: Output; bytes: Uint8Array; report: string }[] = [];
    for (const { option, read, saver } of savers) {
      const record = read(model);
      if (Object.keys(record).length === 0) throw new CommandError(`there are no tensors for --${option} to save`);
      files.push({ output: saver.output, ...(await saver.encode(record)) });
    }
    if (out) files.push({ output: out, bytes: Buffer.from(text), report: `Saved ${out.path}` });
    const written = files.map(({ output, bytes }): [Output, Uint8Array] => [output, bytes]);
    const saved = await onnx?.write((name) => onnxFilesOf(model, name, { externalData }), written);
    if (!onnx && files.length > 0) await writeTogether(written);
    for (const { report } of files) stderr.print([report]);
    if (saved) stderr.print([saved]);
    if (saved && model.inputs.length > 1 && model.parameters.every(({ bound }) => !bound)) {
      reportNote(`all ${model.inputs.length} parameters are inputs of the file; --params FILE makes weights of them`);
    }

    const params = Object.keys(model.params);
    if (out && params.length > 0 && !args.has("out-params")) {
      reportNote(`the file lacks the values of ${counted(params.length, "parameter")}; --out-params FILE saves them`);
    }
    if (args.has("json"))
      printJson({ text, inputs: model.inputs, params, outputs: model.outputs, ...details, warnings });
    else if (path === undefined) stdout.printText(text);
  };
}
