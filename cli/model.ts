// The arguments that say which model to load, for every subcommand that takes one.
import {
  bindFiles,
  init,
  listExternalData,
  load,
  loadFile,
  type Model,
  type ParamsFile,
  RelayScopeError,
  type Tensor,
} from "relayscope";
import { type Arguments, CommandError, type Option } from "./command.js";
import { blaming, reportWarning } from "./diagnostics.js";
import { nameOf, readBytes, sourceOf } from "./files.js";
import { Renames } from "./renames.js";

export const modelOperand = { MODEL: "A model's file, such as Relay text or ONNX; - is standard input" };

export const sourceOptions = {
  params: { value: "FILE", repeats: true, help: "Bind a .params, .npz or .safetensors file by name" },
  rename: {
    value: "KEY=PARAMETER",
    repeats: true,
    help: "Say which parameter a file's tensor is for; KEY= leaves it out",
  },
  "allow-unused": { help: "Go on although tensors that match no parameter may be misspelt" },
  tvm: { value: "RELEASE", help: "The TVM that printed a text which can be read in two ways, such as 0.7" },
  module: { value: "N", help: "Which module of a text that holds several, counted from 0" },
} satisfies Record<string, Option>;

export const modelOptions = {
  ...sourceOptions,
  shape: { value: "NAME=SIZES", repeats: true, help: "Pin open dimensions: input=1,3,224,224, or ONNX's batch=1" },
} satisfies Record<string, Option>;

export interface OpenModel {
  model: Model;
  /** Runs `body`, showing its errors at their line of the model. */
  located<Result>(body: () => Result | Promise<Result>): Promise<Result>;
}

interface Loading {
  params: ParamsFile[];
  module?: number;
  shapes?: Record<string, number | number[]>;
  bytes: Uint8Array;
}

/** One number is a named dimension's size; a shape of one axis is written "5," or "[5]". */
function shapesOf(args: Arguments): Loading["shapes"] {
  const entries = args.pairs("shape", "NAME=1,3,224,224 or NAME=1").map(([name, text]) => {
    const sizes = text.split(/[\s,x×()[\]]+/).filter(Boolean);
    if (!sizes.every((size) => /^\d+$/.test(size)))
      throw new CommandError(`--shape takes whole numbers, not "${text}"`);
    return [name, /^\d+$/.test(text) ? Number(text) : sizes.map(Number)];
  });
  return Object.fromEntries(entries);
}

export interface ReadParams extends ParamsFile {
  path: string;
  source: Uint8Array | URL;
}

export async function readParams(paths: string[]): Promise<ReadParams[]> {
  const files: ReadParams[] = [];
  for (const path of paths) files.push({ path, name: nameOf(path), source: await sourceOf(path) });
  return files;
}

/** For a command that has more files of values to read, and then checks the renames itself. */
export async function openFirstModel(args: Arguments): Promise<OpenModel> {
  const [[path], module, shapes] = [args.operands, args.wholeNumber("module"), shapesOf(args)];
  const [bytes] = await Promise.all([readBytes(path), init()]);
  return openPath(path, { bytes, params: await readParams(args.all("params")), module, shapes }, args);
}

export async function openModel(args: Arguments): Promise<OpenModel> {
  const opened = await openFirstModel(args);
  Renames.of(args).checkAllUsed();
  return opened;
}

export async function openPath(
  path: string,
  { params, bytes, ...loading }: Loading,
  args: Arguments,
): Promise<OpenModel> {
  const located: OpenModel["located"] = (body) => blaming(nameOf(path), body, bytes);
  const options = { ...loading, tvm: args.text("tvm") };
  const model = await located(async () => {
    // A pipe can be read only once, so the path is used only to find files beside it.
    const hasExternalData = path !== "-" && (await listExternalData(bytes)).length > 0;
    const loaded = await (hasExternalData ? loadFile(path, options) : load(bytes, options));
    return bindParams(loaded, params, args);
  });
  model.warnings.forEach(reportWarning);
  return { model, located };
}

export async function bindParams(model: Model, files: ParamsFile[], args: Arguments): Promise<Model> {
  if (files.length === 0) return model;
  const renames = Renames.of(args);
  const options = { rename: renames.forValuesOf(model), allowUnused: args.has("allow-unused") };
  const bound = await blaming(files.map(({ name }) => name).join(", "), () => bindFiles(model, files, options));
  renames.markUsed(bound.renamed);
  return bound.model;
}

/** Stops if a tensor that is left over fits a parameter which has no value. Other faults are for the real run to show. */
export async function checkLeftovers(model: Model, inputs: Record<string, Tensor>, args: Arguments): Promise<void> {
  const names = model.inputs.map(({ name }) => name);
  if (names.length > 0 && !args.has("allow-unused")) await checkUnusedTensors(model, inputs, names);
}

/** As `checkLeftovers`, for just these parameters. */
export async function checkUnusedTensors(model: Model, inputs: Record<string, Tensor>, until: string[]): Promise<void> {
  try {
    (await model.run(inputs, { fill: 0, until, keep: [] })).dispose();
  } catch (error) {
    if (!(error instanceof RelayScopeError) || error.code === "binding") throw error;
  }
}

/** Turns %0..%2 into %0, %1 and %2, and drops repeats. */
export function expandRanges(names: string[], nodeCount: number): string[] {
  const expanded = names.flatMap((name) => {
    const range = /^%(\d+)\.\.%?(\d+)$/.exec(name);
    if (!range) return [name];
    const [first, length] = [Number(range[1]), Number(range[2]) - Number(range[1]) + 1];
    if (length < 1) throw new CommandError(`the range ${name} runs backwards`);
    if (!(length <= nodeCount))
      throw new CommandError(`the range ${name} is longer than the model's ${nodeCount} nodes`);
    return Array.from({ length }, (_, i) => `%${first + i}`);
  });
  return [...new Set(expanded)];
}
